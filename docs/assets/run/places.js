// The three places that have an editor: a lesson's listing, an exercise and the playground.
import { add, Bench, root } from "./bench.js";
import { asFragment, fromFragment, hasCode } from "./links.js";
import { Store } from "./saving.js";

const styled = Promise.all(["../runtime/editor/layout.css", "bench.css"].map((name) => new Promise((onload, onerror) => {
  add(document.head, "link", { rel: "stylesheet", href: new URL(name, import.meta.url), onload, onerror });
})));
const opened = new Map();

export async function mount(place, options) {
  await styled;
  if (place.dataset.run) return listing(place, options);
  const plain = [...place.children];
  await (place.dataset.exercise ? exercise : playground)(place, options);
  plain.forEach((element) => element.remove());
}

async function listing(block, { offer }) {
  const show = (editing) => {
    block.hidden = offer.parentNode.hidden = editing;
    opened.get(block).bench.element.hidden = !editing;
  };
  if (!opened.has(block)) {
    const script = await (await fetch(new URL(`assets/scripts/${block.dataset.run}.json`, root))).json();
    const bench = new Bench(block.parentNode, {
      value: script.source,
      hint: script.source.includes("@triton.jit")
        ? "Break it: remove a mask, swap two strides or shrink the grid."
        : "Try another input. This runs the site's kernel, not one that you edited above.",
      request: () => ({ file: script.file }),
      original: () => script.source,
    });
    block.before(bench.element);
    bench.button("Close", () => {
      bench.cancel();
      show(false);
      offer.focus();
    });
    opened.set(block, { bench, line: script.line });
  }
  const { bench, line } = opened.get(block);
  show(true);
  bench.editor.reveal(line);
  bench.runButton.focus({ preventScroll: true });
  bench.status.scrollIntoView({ block: "nearest" });
  bench.run();
}

function exercise(place, { keyOf, markSolved }) {
  const { exercise: name, file } = place.dataset, starter = place.querySelector("code").textContent;
  const store = new Store(keyOf), slot = `answer:${name}`;
  const saved = () => store.get(slot) ?? starter;
  const bench = new Bench(place, {
    value: saved(),
    verb: "Check",
    hint: "Check judges your answer, and Run shows it on the small input at the end of the file.",
    request: () => ({ file, exercise: name }),
    original: () => starter,
    onChange: (text) => store.set(slot, text === starter ? null : text),
    onReply({ solved }) {
      if (solved) store.set(`solved:${name}`, "yes");
      markSolved();
    },
  });
  bench.runButton.after(bench.button("Run", () => bench.run({ exercise: null })));
  bench.button("Download", () => bench.download(file));
  store.warnIn(bench.warning);
  store.follow(() => slot, () => bench.editor.load(saved()));
}

// Each starter keeps its own edits. Code from a link is kept in the address alone.
async function playground(place, { keyOf }) {
  const starters = JSON.parse(place.dataset.playground);
  const LINKED = "From the link";
  const store = new Store(keyOf);
  let linked = null, chosen = store.get("playground");
  if (!Object.hasOwn(starters, chosen)) [chosen] = Object.keys(starters);
  const slot = () => `script:${chosen}`;
  const original = () => (chosen === LINKED ? linked.original : starters[chosen]);
  const saved = () => (chosen === LINKED ? linked.edited : store.get(slot()) ?? original());
  const showInAddress = (fragment) => history.replaceState(null, "", location.pathname + location.search + fragment);

  async function keepInAddress() {
    const text = linked.edited;
    try {
      const fragment = await asFragment(text);
      if (chosen === LINKED && text === linked.edited) showInAddress(fragment);
    } catch (error) {
      bench.say(error.message);
    }
  }

  const bench = new Bench(place, {
    value: saved(),
    hint: "Paste any script, even one written for a GPU.",
    request: () => ({ file: "script.py" }),
    original,
    onChange(text) {
      if (chosen !== LINKED) return store.set(slot(), text === original() ? null : text);
      linked.edited = text;
      keepInAddress();
    },
  });
  const menu = add(add(bench.top, "label", { textContent: "Script " }), "select");
  menu.append(...Object.keys(starters).map((name) => new Option(name)));
  menu.value = chosen;

  function choose(name) {
    menu.value = chosen = name;
    bench.cancel();
    bench.editor.load(saved());
    bench.clear();
    if (name === LINKED) {
      bench.say("This code came from a link, and has not been run. Read it before you press Run. Your own scripts are in the menu.");
    } else {
      store.set("playground", name);
    }
  }

  async function openLink() {
    if (!hasCode(location)) return;
    try {
      const source = await fromFragment(location.hash);
      if (!linked) menu.prepend(new Option(LINKED));
      linked = { original: source, edited: source };
      choose(LINKED);
    } catch {
      bench.say("The code in this link is damaged or was cut short, so it was not opened.");
    }
  }

  menu.onchange = () => {
    choose(menu.value);
    if (chosen === LINKED) keepInAddress();
    else if (hasCode(location)) showInAddress("");
  };
  const share = add(bench.element, "input", { className: "bench-link", readOnly: true, hidden: true, ariaLabel: "The link to this code" });
  bench.status.after(share);
  bench.button("Copy link", async () => {
    try {
      share.value = new URL(await asFragment(bench.editor.value), location.href);
    } catch (error) {
      return bench.say(error.message);
    }
    share.hidden = false;
    share.select();
    try {
      await navigator.clipboard.writeText(share.value);
      bench.say("The link is copied. It holds the code itself.");
    } catch {
      bench.say("Copy this link. It holds the code itself.");
    }
  });
  bench.button("Download", () => bench.download("script.py"));
  store.warnIn(bench.warning);
  store.follow(slot, () => bench.editor.load(saved()));
  addEventListener("hashchange", openLink);
  await openLink();
}
