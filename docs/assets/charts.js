// Keep a page's charts and tables on one card, and read a chart's points out.
(() => {
  const MARGIN = 8;
  const MOVES = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

  const inputs = [...document.querySelectorAll(".tabbed-set.cards > input")];
  // The theme wraps each label's text in a link, so ask for the text alone.
  const cardOf = (input) => input.labels[0].textContent;

  for (const chosen of inputs) {
    chosen.addEventListener("change", () => {
      const card = cardOf(chosen);
      const { top } = chosen.parentElement.getBoundingClientRect();
      for (const mark of chosen.closest(".measurements")?.querySelectorAll("[data-card]") ?? []) {
        mark.hidden = mark.dataset.card !== card;
      }
      const others = inputs.filter((input) => cardOf(input) === card && !input.checked);
      others.forEach((input) => { input.checked = true; });
      others.forEach((input) => input.dispatchEvent(new Event("change")));
      // Tables above may have changed their height.
      scrollBy(0, chosen.parentElement.getBoundingClientRect().top - top);
    });
  }

  function addReadings(chart) {
    const points = JSON.parse(chart.dataset.readings).map(([x, y, words]) => {
      const [place, value] = words.split("\n");
      return { x, y, place, value };
    });
    if (!points.length) return;
    const places = [...new Set(points.toSorted((a, b) => a.x - b.x).map(({ place }) => place))];
    const tip = Object.assign(document.createElement("div"), { className: "reading", role: "status" });
    const rings = document.createElementNS(chart.namespaceURI, "g");
    const onScreen = ({ x, y }) => new DOMPoint(x, y).matrixTransform(chart.getScreenCTM());
    let shown = [], at = 0;

    const clear = () => {
      shown = [];
      tip.textContent = rings.innerHTML = "";
    };

    // Beside the points if there is room, and otherwise under them.
    const position = () => {
      if (!shown.length) return;
      const first = onScreen(shown[0]), last = onScreen(shown.at(-1));
      const room = document.documentElement.clientWidth - tip.offsetWidth - MARGIN;
      const left = [first.x + 14, first.x - 14 - tip.offsetWidth].find((x) => x >= MARGIN && x <= room);
      tip.style.left = `${left ?? room / 2}px`;
      tip.style.top = `${(left ? first.y : last.y) + 12}px`;
    };

    const show = (index) => {
      at = Math.max(0, Math.min(index, places.length - 1));
      shown = points.filter(({ place }) => place === places[at]).sort((a, b) => a.y - b.y);
      tip.textContent = [places[at], ...shown.map(({ value }) => value)].join("\n");
      rings.innerHTML = shown.map(({ x, y }) => `<circle class="ring" cx="${x}" cy="${y}" r="5"/>`).join("");
      position();
    };

    const pointAt = ({ clientX, clientY }) => {
      const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(chart.getScreenCTM().inverse());
      const distance = (point) => Math.hypot(point.x - x, (point.y - y) / 4);
      show(places.indexOf(points.reduce((a, b) => (distance(b) < distance(a) ? b : a)).place));
    };

    chart.append(rings);
    chart.after(tip);
    chart.tabIndex = 0;
    chart.ariaRoleDescription = "chart, read with the arrow keys";
    chart.addEventListener("pointermove", pointAt);
    chart.addEventListener("pointerdown", pointAt);
    chart.addEventListener("pointercancel", clear); // the finger was scrolling
    chart.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || clear());
    chart.addEventListener("focus", () => chart.matches(":focus-visible") && show(at));
    chart.addEventListener("blur", clear);
    chart.addEventListener("keydown", (event) => {
      if (event.key === "Escape") clear();
      if (!(event.key in MOVES) || event.altKey) return;
      event.preventDefault();
      show(at + MOVES[event.key]);
    });
    addEventListener("pointerdown", ({ target }) => chart.contains(target) || clear());
    addEventListener("scroll", position);
  }

  document.querySelectorAll("svg.chart").forEach(addReadings);
})();
