// A page that is opened from the disk may not start a Worker, and the theme's search is
// one. Run its script in a hidden frame. That shares the page's thread, so the index is
// built only once the reader turns to the search.
if (location.protocol === "file:") {
  window.Worker = class extends EventTarget {
    #scope;

    constructor(src) {
      super();
      const box = document.querySelector("[data-md-component=search-query]");
      this.#scope = new Promise((resolve) => {
        const start = () => {
          const frame = Object.assign(document.createElement("iframe"), { hidden: true });
          const scope = document.body.appendChild(frame).contentWindow;
          scope.postMessage = (data) => this.dispatchEvent(new MessageEvent("message", { data }));
          const script = scope.document.createElement("script");
          scope.document.head.append(Object.assign(script, { src, onload: () => resolve(scope) }));
        };
        box.addEventListener("focus", start, { once: true });
      });
    }

    async postMessage(data) {
      (await this.#scope).dispatchEvent(new MessageEvent("message", { data }));
    }
  };
}
