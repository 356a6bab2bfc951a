// Explain the first use of each term on a page. The build makes GLOSSARY from
// glossary.toml. Marking here, and not in the build, keeps a rebuild quick.
(() => {
  const ROOT = new URL("..", document.currentScript.src);
  const PROSE = "p, li, dd";
  // Folded and tabbed text is left out too, since a mark there might never be seen.
  const LEFT_ALONE = `a, code, pre, math, svg, figure, h1, h2, h3, h4, h5, h6, section,
    form, button, label, details, .tabbed-set, .footnote, .admonition-title, .label,
    .stamp, .assumes, .differs, .card, .page-links, .trace, .jp-OutputArea, .glossary, .cheat-sheet`;
  const MARGIN = 8;
  // Time for the pointer to travel from a term to the link in its tip.
  const GRACE_MS = 250;

  const tip = Object.assign(document.createElement("span"), { id: "term-tip", popover: "manual" });
  let shown, leaving;

  const hide = () => {
    const term = shown;
    shown = undefined;
    term?.setAttribute("aria-expanded", "false");
    term?.removeAttribute("aria-describedby");
    if (term) tip.remove();
  };

  // Under the term if there is room, and always inside the window.
  const place = () => {
    if (!shown) return;
    const { left, top, bottom } = shown.getBoundingClientRect();
    const { clientWidth, clientHeight } = document.documentElement;
    const fits = bottom + tip.offsetHeight + MARGIN <= clientHeight;
    tip.style.left = `${Math.max(MARGIN, Math.min(left, clientWidth - tip.offsetWidth - MARGIN))}px`;
    tip.style.top = `${fits ? bottom + 2 : top - tip.offsetHeight - 2}px`;
  };

  const show = (term, { name, html, taught }) => {
    clearTimeout(leaving);
    if (shown === term) return;
    hide();
    shown = term;
    tip.innerHTML = `<b></b> ${html} <a>Where it is taught</a>`;
    tip.firstChild.textContent = name;
    tip.lastChild.href = new URL(taught, ROOT);
    term.after(tip); // so that the next Tab reaches its link
    term.setAttribute("aria-expanded", "true");
    term.setAttribute("aria-describedby", tip.id);
    tip.showPopover();
    place();
  };

  const isInside = (node) => node === shown || tip.contains(node);

  const leave = ({ pointerType }) => {
    clearTimeout(leaving);
    if (pointerType === "touch" || isInside(document.activeElement)) return;
    leaving = setTimeout(hide, GRACE_MS);
  };

  const mark = (text, start, length, entry) => {
    const words = text.splitText(start);
    words.splitText(length);
    const term = Object.assign(document.createElement("span"), {
      className: "term", role: "button", tabIndex: 0, ariaExpanded: "false",
    });
    words.replaceWith(term);
    term.append(words);
    const open = () => show(term, entry);
    term.addEventListener("focus", open);
    term.addEventListener("click", open);
    // A finger that lands on a term may only be starting to scroll.
    term.addEventListener("pointerenter", (event) => event.pointerType === "touch" || open());
    term.addEventListener("pointerleave", leave);
    term.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      shown === term ? hide() : open();
    });
  };

  const proseOf = (article) => {
    const walker = document.createTreeWalker(article, NodeFilter.SHOW_TEXT);
    const texts = [];
    while (walker.nextNode()) {
      const parent = walker.currentNode.parentElement;
      if (parent.closest(PROSE) && !parent.closest(LEFT_ALONE)) texts.push(walker.currentNode);
    }
    return texts;
  };

  const markFirstUses = (article) => {
    const capital = (words) => words[0].toUpperCase() + words.slice(1);
    const leadTo = (phrases, entry) => phrases.flatMap((w) => [[w, entry], [capital(w), entry]]);
    const entries = new Map(
      GLOSSARY.flatMap((entry) => [...leadTo(entry.hover, entry), ...leadTo(entry.unless, null)]),
    );
    // The longest first, so that "thread block" is neither a thread nor a block.
    const choices = [...entries.keys()]
      .sort((a, b) => b.length - a.length)
      .map((words) => words.replace(/[^\w ]/g, "\\$&"));
    const pattern = new RegExp(`(?<![\\w-])(${choices.join("|")})(?:e?s)?(?![\\w-])`, "g");
    const isThisPage = ({ taught }) => new URL(taught, ROOT).pathname === location.pathname;
    const done = new Set(GLOSSARY.filter(isThisPage));
    for (const text of proseOf(article)) {
      const firsts = [...text.data.matchAll(pattern)].filter(([, words]) => {
        const entry = entries.get(words);
        return entry && !done.has(entry) && done.add(entry);
      });
      if (text.parentElement.closest("em")) continue; // the sentence defines it
      // From the end, so that splitting the text does not move the earlier ones.
      for (const { 0: found, 1: words, index } of firsts.reverse()) {
        const lead = found.match(/^(an?|the|its|one) |/i)[0].length; // "a view" marks only "view"
        mark(text, index + lead, found.length - lead, entries.get(words));
      }
    }
  };

  tip.addEventListener("pointerenter", () => clearTimeout(leaving));
  tip.addEventListener("pointerleave", leave);
  for (const event of ["pointerdown", "focusin"]) {
    addEventListener(event, ({ target }) => isInside(target) || hide());
  }
  addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    if (tip.contains(document.activeElement)) shown.focus();
    hide();
  });
  addEventListener("scroll", place, true);
  addEventListener("resize", place);
  addEventListener("DOMContentLoaded", () => markFirstUses(document.querySelector("article.md-content__inner")));
})();
