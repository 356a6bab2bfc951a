// The search dialog. Its markup and looks are the theme's, and search-ranking.js finds
// the hits. A pasted error is matched whole, and its entry is put first.
(() => {
  const ROOT = new URL("..", document.currentScript.src);
  const MOST_HITS = 30;
  const TEASER = 200; // characters
  const EXCEPTION = /\b[\w.]*(Error|Exception|Resources|Construct|Failure): /;
  const POINTS_AT_SOURCE = /: at \d+:\d+:$/;
  const CHAINED = "The above exception was the direct cause";

  const dialog = document.querySelector(".md-search");
  const toggle = document.getElementById("__search");
  const box = dialog.querySelector("input");
  const status = dialog.querySelector(".md-search-result__meta");
  const list = dialog.querySelector(".md-search-result__list");
  let loading;
  let pasted = null; // the whole of a pasted error, while the box holds its gist

  const element = (tag, className, ...children) => {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children);
    return made;
  };

  // As a script, since a page that is opened from the disk may not fetch.
  const load = () =>
    (loading ??= new Promise((resolve, reject) => {
      const script = element("script", "");
      script.src = new URL("search/index.js", ROOT);
      script.onload = () => resolve(window.searchRanking(window.searchIndex));
      script.onerror = reject;
      document.head.append(script);
    }).catch(() => (loading = undefined))); // the next key tries again

  // Of a traceback, the cause. Triton's compiler puts its words after the kernel's source.
  const gistOf = (text) => {
    const lines = text.split(CHAINED)[0].trim().split(/\s*\n\s*/);
    const last = lines.findLast((line) => EXCEPTION.test(line));
    if (!last) return lines.join(" ");
    return POINTS_AT_SOURCE.test(last) ? lines.at(-1) : last;
  };

  const marked = (text, askedIn) =>
    text.split(/(\w+)/).map((word) => (askedIn(word).length ? element("mark", "", word) : word));

  // The line that holds most of the query, from shortly before the first word of it.
  const teaser = (lines, askedIn) => {
    const counts = lines.map((line) => new Set(askedIn(line)).size);
    const words = (lines[counts.indexOf(Math.max(...counts))] ?? "").split(" ");
    const first = words.findIndex((word) => askedIn(word).length);
    const from = words.slice(0, first + 1).join(" ").length > TEASER / 2 ? first - 5 : 0;
    const text = (from > 0 ? "… " : "") + words.slice(Math.max(from, 0)).join(" ");
    return text.length > TEASER ? `${text.slice(0, TEASER).replace(/ \S*$/, "")} …` : text;
  };

  const hit = (section, askedIn, cause) => {
    const [address, title, page, lines] = window.searchIndex.sections[section];
    const coded = (part, i) => (i % 2 ? element("code", "", part) : part);
    const text = cause?.split("`").map(coded) ?? marked(teaser(lines, askedIn), askedIn);
    const article = element("article", "md-search-result__article md-typeset",
      element("p", "search-page", ...(cause ? ["Closest error message"] : page)),
      element("h2", "", ...marked(title, askedIn)),
      element("p", "", ...text),
    );
    const link = element("a", "md-search-result__link", article);
    Object.assign(link, { href: new URL(address, ROOT), tabIndex: -1 });
    return element("li", `md-search-result__item${cause ? " closest-message" : ""}`, link);
  };

  const show = async () => {
    const ranking = await load();
    if (!ranking) return status.replaceChildren("The search's index did not load");
    const { sections, askedIn } = ranking.rank(box.value);
    const error = ranking.knownError(pasted ?? box.value);
    const others = sections.filter((section) => section !== error?.section);
    list.replaceChildren(
      ...(error ? [hit(error.section, () => [], error.cause)] : []),
      ...others.slice(0, MOST_HITS).map((section) => hit(section, askedIn)),
    );
    list.closest(".md-search__scrollwrap").scrollTop = 0;
    const found = list.children.length ? "The best matches" : "Nothing matches";
    status.textContent = box.value.trim() ? found : "Ask a question, or paste an error";
  };

  const setOpen = (open) => toggle.checked === open || toggle.click();
  const close = () => {
    setOpen(false);
    if (dialog.contains(document.activeElement)) document.activeElement.blur();
  };

  status.role = "status";
  list.role = null;
  list.hidden = true;
  toggle.addEventListener("change", () => {
    list.hidden = !toggle.checked;
    if (toggle.checked) box.focus();
  });
  box.addEventListener("focus", () => {
    setOpen(true);
    if (!list.children.length) show();
  });
  box.addEventListener("input", () => {
    pasted = null;
    setOpen(true);
    show();
  });
  box.form.addEventListener("reset", () => {
    [pasted, box.value] = [null, ""];
    box.focus();
    show();
  });
  box.form.addEventListener("submit", async (event) => {
    event.preventDefault();
    await show();
    list.querySelector("a")?.click();
  });
  // A paste is a new question, so it takes the place of the old one.
  box.addEventListener("paste", (event) => {
    const text = event.clipboardData.getData("text");
    if (!text.trim()) return;
    const endsAQuestion = pasted === null && /\s$/.test(box.value) && !/\s/.test(text);
    if (endsAQuestion) return;
    event.preventDefault();
    [pasted, box.value] = [text, gistOf(text)];
    show();
  });
  // On a phone the theme pins the page while the dialog is open, and scrolls it back to
  // where it was soon after. A link within the page is followed once it has let go.
  list.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    close();
    if (link.pathname !== location.pathname || !document.body.hasAttribute("data-md-scrolllock")) return;
    event.preventDefault();
    new MutationObserver((_, observer) => {
      observer.disconnect();
      location.assign(link.href);
    }).observe(document.body, { attributeFilter: ["data-md-scrolllock"] });
  });
  dialog.addEventListener("keydown", (event) => {
    const stops = [box, ...list.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape" || event.key === "Tab") return close();
    if (step) {
      event.preventDefault();
      stops.at((stops.indexOf(event.target) + step) % stops.length).focus();
    } else if (event.key.length === 1 || event.key === "Backspace") box.focus();
  });
  // The theme's stream of the keys that are pressed outside any field.
  window.keyboard$.subscribe((key) => {
    if (key.mode !== "global" || !["/", "s", "f"].includes(key.type)) return;
    box.focus();
    box.select();
    key.claim();
  });
  box.value = new URLSearchParams(location.search).get("q") ?? box.value;
  if (location.search && box.value) box.focus();
})();
