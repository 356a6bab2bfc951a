// An editor with its buttons, and what a run gives under them.
import "../runtime/purify.js";
import { makeEditor } from "./editor.js";
import * as python from "./python.js";

export const root = new URL("../..", import.meta.url);
const LONG_RUN = 4000; // milliseconds

export function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// A script could have written the figure itself, so only inert markup is let through.
function inert(html) {
  const page = DOMPurify.sanitize(html, {
    ALLOWED_TAGS: "div p span b i em strong small sub sup br code pre h2 table thead tbody tr th td".split(" "),
    ALLOWED_ATTR: ["class", "style", "role", "tabindex", "hidden", "scope", "title", "data-trace"],
    ALLOW_DATA_ATTR: true,
    SAFE_FOR_XML: false,
    RETURN_DOM_FRAGMENT: true,
  });
  for (const element of page.querySelectorAll("[style]")) {
    if (!/^(--[\w-]+:[\w.]+(;|$))*$/.test(element.getAttribute("style"))) element.removeAttribute("style");
  }
  for (const heading of page.querySelectorAll("h2")) {
    heading.replaceWith(Object.assign(document.createElement("p"), { className: "launch-name", textContent: heading.textContent }));
  }
  page.querySelectorAll("table").forEach((table) => table.classList.add("plain")); // not the theme's
  return page;
}

export class Bench {
  #busy = false;

  // `request()` gives the file's name and any exercise. `original()` is what Reset restores.
  constructor(parent, { value, verb = "Run", hint, request, original, onChange = () => {}, onReply = () => {} }) {
    Object.assign(this, { request, onReply });
    this.element = add(parent, "div", { className: "bench" });
    this.top = add(this.element, "div", { className: "bench-top" });
    this.editor = makeEditor(this.element, { value, label: "Python source", onChange, onRun: () => this.run() });
    this.buttons = add(this.element, "div", { className: "bench-buttons" });
    this.runButton = this.button(verb, () => this.run());
    this.runButton.className = "primary";
    this.stopButton = this.button("Stop", python.stop);
    this.stopButton.hidden = true;
    this.button("Reset", () => {
      if (this.#busy) python.stop();
      this.editor.replace(original());
      this.clear();
      this.say("Reset. Undo, with Ctrl+Z, brings your version back.");
    });
    const about = add(this.element, "p", { className: "bench-hint" });
    this.status = add(this.element, "p", { className: "bench-status", role: "status" });
    this.progress = add(this.element, "progress", { hidden: true, ariaLabel: "Loading Python" });
    this.warning = add(this.element, "p", { className: "bench-warning", role: "status" });
    this.result = add(this.element, "div", { className: "bench-result" });
    about.append(`${hint} Ctrl+Enter ${verb.toLowerCase()}s; Escape and then Tab leaves the editor. This is Triton's interpreter in your browser, with `);
    add(about, "a", { href: new URL("playground.html#what-the-page-lacks", root), textContent: "no compiler and no GPU" });
    about.append(".");
  }

  button(textContent, onclick) {
    return add(this.buttons, "button", { type: "button", textContent, onclick });
  }

  say(text) {
    if (this.status.textContent !== text) this.status.textContent = text;
  }

  clear() {
    this.result.replaceChildren();
    this.editor.mark([]);
    this.say("");
  }

  download(name) {
    const href = URL.createObjectURL(new Blob([this.editor.value], { type: "text/x-python" }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  cancel() {
    if (this.#busy) python.stop();
  }

  async run(changes = {}) {
    if (this.#busy) return;
    const request = { ...this.request(), ...changes, source: this.editor.value };
    let output, timer;
    this.clear();
    this.#setBusy(true);
    this.say(python.isBusy() ? "Waiting for the other run on this page." : "Loading Python…");
    const hear = (news) => {
      if (news.total) {
        const done = news.loaded >= news.total;
        Object.assign(this.progress, { hidden: false, max: news.total, value: news.loaded });
        if (done) this.progress.removeAttribute("value");
        this.say(done ? "Starting Python…" : `Downloading Python, NumPy and Triton: ${Math.ceil(news.total / 1e6)} MB, once…`);
      } else if (news.running) {
        this.progress.hidden = true;
        this.say("Running…");
        timer = setTimeout(() => this.say("Still running. The interpreter is slow on large inputs, and a loop may be endless: Stop ends it."), LONG_RUN);
      } else if (news.output) {
        (output ??= this.#text("output", "Output", "")).append(String(news.output));
      }
    };
    try {
      const reply = await python.ask(request, hear);
      this.#show(reply, request.source === this.editor.value);
      this.onReply(reply);
    } catch (error) {
      this.say(error.message);
    } finally {
      clearTimeout(timer);
      this.#setBusy(false);
    }
  }

  #setBusy(busy) {
    this.#busy = busy;
    this.element.classList.toggle("busy", busy);
    this.runButton.ariaDisabled = busy;
    if (!busy && document.activeElement === this.stopButton) this.runButton.focus();
    this.stopButton.hidden = !busy;
    this.progress.hidden = true;
  }

  #text(className, ariaLabel, textContent) {
    return add(this.result, "pre", { className, textContent, ariaLabel, role: "group", tabIndex: 0 });
  }

  #draw(figure, verdict) {
    // The tracer's own verdict knows nothing of values and budgets.
    if (verdict) figure.querySelector(".trace-report > p > b")?.replaceChildren("The failing case.");
    this.result.append(figure);
    for (const box of this.result.querySelectorAll(".panels")) {
      const bug = box.querySelector(".stray, .twice, .unwritten");
      if (bug) box.scrollTop = bug.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 2;
    }
    // The player takes up any figure that is new each time that it is run.
    add(this.result, "script", { src: new URL("assets/trace.js", root) });
  }

  #show({ verdict, solved, failure, cause, entry, marks, figure, bugs }, unchanged) {
    if (verdict) this.#text(solved ? "verdict solved" : "verdict", "Verdict", verdict);
    if (failure) this.#text("failure", "Error", failure);
    if (/^[\w/-]+\.html#[\w-]+$/.test(entry) && !entry.startsWith("/")) {
      const advice = add(this.result, "p", { className: "advice", textContent: cause && `${cause} ` });
      add(advice, "a", { href: new URL(entry, root), textContent: "See this error's entry." });
    }
    if (unchanged) {
      this.editor.mark(marks);
      for (const [line] of marks.slice(0, 4)) {
        add(this.result, "button", { type: "button", textContent: `Go to line ${line}`, onclick: () => this.editor.goTo(line) });
      }
      if (marks.length) this.editor.reveal(Math.max(marks[0][0] - 4, 1));
    }
    if (figure) this.#draw(inert(figure), verdict);
    if (verdict) this.say(solved ? "Solved." : "Not solved yet.");
    else if (failure) this.say("It stopped with an error.");
    else this.say(bugs ? `It has ${bugs} ${bugs > 1 ? "bugs" : "bug"}.` : "Done.");
  }
}
