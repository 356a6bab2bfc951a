// The reader's work, in the browser's storage. If that fails, only the saving is lost.
const UNSAVED = "This browser's storage is blocked or full, so your work is not being saved. Download it before you leave the page.";

export class Store {
  #unsaved = new Map();
  #warning = null;
  #failed = false;

  constructor(keyOf) {
    this.keyOf = keyOf;
  }

  warnIn(element) {
    this.#warning = element;
    this.#report(this.#failed);
  }

  get(name) {
    if (this.#unsaved.has(name)) return this.#unsaved.get(name);
    try {
      return localStorage.getItem(this.keyOf(name));
    } catch {
      this.#report(true);
      return null;
    }
  }

  // With `null` the entry is removed.
  set(name, text) {
    try {
      if (text === null) localStorage.removeItem(this.keyOf(name));
      else localStorage.setItem(this.keyOf(name), text);
      this.#unsaved.delete(name);
    } catch {
      this.#unsaved.set(name, text);
    }
    this.#report(this.#unsaved.size > 0);
  }

  // So that a second tab does not write an older text over a newer one.
  follow(current, load) {
    addEventListener("storage", ({ key }) => {
      if (key === this.keyOf(current()) && !this.#unsaved.has(current())) load();
    });
  }

  #report(failed) {
    this.#failed = failed;
    const text = failed ? UNSAVED : "";
    if (this.#warning && this.#warning.textContent !== text) this.#warning.textContent = text;
  }
}
