// Tables, rows of tabs and diagrams may scroll sideways. Let a keyboard reach those.
addEventListener("load", () => {
  const mark = (box) => {
    if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  };
  const resized = new ResizeObserver((entries) => entries.forEach(({ target }) => mark(target)));
  for (const box of document.querySelectorAll(".md-typeset__scrollwrap, .tabbed-labels, .drawing")) {
    mark(box);
    resized.observe(box);
  }
});
