// Plays the figures that figure.py draws. Without this file they stay as stills.
(() => {
  "use strict";

  const SECTOR_BYTES = 32;
  // In pixels: what a site's header may cover, and the words above a tensor's cells.
  const HEADER = 56, ROOM_FOR_A_NAME = 56;
  const DONE = { load: "read", store: "written", atomic: "updated" };
  const icon = (path) => `<svg viewBox="0 0 16 16" aria-hidden="true"><path d="${path}"/></svg>`;
  const CONTROLS = `
    <button type="button" class="play">${icon("M4 2l10 6-10 6z")}${icon("M3 2h4v12H3zm6 0h4v12H9z")}<span>Play</span></button>
    <button type="button" class="back" aria-label="Previous step">${icon("M10.5 2l1.5 1.5L7.5 8l4.5 4.5-1.5 1.5-6-6z")}</button>
    <button type="button" class="next" aria-label="Next step">${icon("M5.5 2L4 3.5 8.5 8 4 12.5 5.5 14l6-6z")}</button>
    <input type="range" min="0" value="0" aria-label="Step">
    <span class="position"></span>
    <select aria-label="Size of a step">
      <option value="access">by access</option><option value="program">by program</option>
    </select>`;

  function add(tag, className, place) {
    const element = document.createElement(tag);
    element.className = className;
    place(element);
    return element;
  }

  // Step 0 is the still. Step n shows accesses `from` to `end` on top of all earlier ones.
  function painter(figure, data, panels) {
    const status = figure.querySelector(".status");
    const summary = status.textContent;
    const sources = [...figure.querySelectorAll(".source")];
    const launches = [...figure.querySelectorAll(".launch")];
    const sectors = [...figure.querySelectorAll(".memory > div")];
    const fetched = sectors.map((sector) => sector.classList.contains("fetched"));
    const stills = panels.map(({ cells }) => cells.map((cell) => [cell.className, cell.textContent]));

    function statesAt({ from, end }) {
      const states = stills.map((cells) => cells.map(([classes, text]) => ({
        base: classes.match(/gap|outside/)?.[0] ?? "",
        kinds: new Set(), tone: "", now: "", count: 0,
        text: data.label === "offset" && !/[!?]/.test(text) ? text : "",
      })));
      data.accesses.slice(0, end).forEach((access, number) => {
        const current = number >= from;
        for (const [panel, on, masked, stray] of access.marks) {
          for (const state of on.map((cell) => states[panel][cell])) {
            if (!access.kind) {
              state.now = "held";
              continue;
            }
            if (current && state.now !== "now") state.kinds.clear();
            state.kinds.add(access.kind);
            state.tone = `tone${access.tone}`;
            state.count += 1;
            if (current) state.now = "now";
            if (data.label === "count") state.text = String(state.count);
            if (data.label === "program" || data.label === "order") state.text = access.program;
          }
          for (const cell of current ? masked : []) states[panel][cell].now ||= "masked now";
          for (const cell of stray) Object.assign(states[panel][cell], { now: "stray", text: data.label ? "!" : "" });
        }
      });
      return states.map((cells) => cells.map(({ base, kinds, tone, now, text }) =>
        [[base, ...kinds, tone, now].filter(Boolean).join(" "), text]));
    }

    return (step) => {
      (step ? statesAt(step) : stills).forEach((states, panel) => states.forEach(([classes, text], number) => {
        const cell = panels[panel].cells[number];
        if (cell.className !== classes) cell.className = classes;
        if (cell.textContent !== text) cell.textContent = text;
      }));
      sectors.forEach((sector, number) => sector.classList.toggle(
        "fetched", step ? Boolean(sector.querySelector(".now:not(.masked)")) : fetched[number]));
      const current = step ? data.accesses.slice(step.from, step.end) : [];
      const launch = current[0]?.launch ?? 0;
      launches.forEach((one, number) => one.classList.toggle("running", Boolean(step) && number === launch));
      figure.classList.toggle("stepping", Boolean(step));
      status.textContent = step ? step.text : summary;

      const lit = new Set(current.flatMap((access) => access.rows));
      sources.forEach((source, number) => {
        source.hidden = number !== launch;
        [...source.children].forEach((row, at) => row.classList.toggle("lit", !source.hidden && lit.has(at)));
        const row = source.querySelector(".lit");
        const top = row && row.offsetTop - source.scrollTop;
        if (row && (top < 0 || top + row.offsetHeight > source.clientHeight)) {
          source.scrollTop = row.offsetTop - source.clientHeight / 2;
        }
      });
    };
  }

  // Scroll the launches to the step's cells: to all of them, or else to the first.
  function reveal(launches) {
    const [now, earlier] = ["i:is(.now, .held)", "i.stray"].map((kind) => launches.querySelectorAll(kind));
    const cells = [...(now.length ? now : earlier)];
    const boxes = cells.map((cell) => cell.getBoundingClientRect());
    const frame = launches.getBoundingClientRect();
    const top = Math.min(...boxes.map((box) => box.top)) - ROOM_FOR_A_NAME;
    const bottom = Math.max(...boxes.map((box) => box.bottom)) + 12;
    if (cells.length && (top < frame.top || bottom > frame.bottom)) {
      launches.scrollTop += top - frame.top - Math.max(0, (frame.height - (bottom - top)) / 2);
    }
  }

  function addControls(figure, data, paint) {
    const status = figure.querySelector(".status");
    const controls = add("div", "controls", (element) => status.before(element));
    controls.innerHTML = CONTROLS;
    const [launches, legend] = figure.children;
    const [play, back, next, slider, position, unit] = controls.children;
    const stepsBy = {
      access: data.accesses.map(({ text }, from) => ({ from, end: from + 1, text })),
      program: data.programs.map((program, n) => ({ from: data.programs[n - 1]?.end ?? 0, ...program })),
    };
    let steps = stepsBy[(unit.value = data.step)];
    let at = 0;
    let timer = null;
    let place = Infinity; // of the buttons in the window

    function show(number) {
      at = (number + steps.length + 1) % (steps.length + 1);
      const { top, bottom } = controls.getBoundingClientRect();
      const inSight = bottom > 0 && top < innerHeight;
      // The launches get the part of the window that is above the buttons, which stay put.
      if (inSight && Math.abs(top - place) > 2) {
        place = top;
        launches.style.setProperty("--height", `${top - HEADER - legend.offsetHeight}px`);
      }
      paint(steps[at - 1]);
      if (inSight) scrollBy(0, controls.getBoundingClientRect().top - place);
      if (at) reveal(launches);
      slider.max = steps.length;
      slider.value = at;
      slider.setAttribute("aria-valuetext", at ? `${at} of ${steps.length}` : "all steps");
      position.textContent = at ? `${at} / ${steps.length}` : "all";
    }

    function setPlaying(playing) {
      clearInterval(timer);
      const pause = Math.min(Math.max(20000 / steps.length, 250), 1100);
      timer = playing ? setInterval(() => { show(at + 1); if (!at) setPlaying(false); }, pause) : null;
      play.classList.toggle("playing", playing);
      play.lastChild.textContent = playing ? "Pause" : "Play";
      status.setAttribute("aria-live", playing ? "off" : "polite");
    }

    const go = (number) => { setPlaying(false); show(number); };
    play.onclick = () => { if (!timer) show(at % steps.length + 1); setPlaying(!timer); };
    back.onclick = () => go(at - 1);
    next.onclick = () => go(at + 1);
    slider.oninput = () => go(slider.valueAsNumber);
    unit.onchange = () => {
      const from = steps[at - 1]?.from;
      steps = stepsBy[unit.value];
      go(at && steps.findIndex((step) => step.end > from) + 1);
    };
    controls.onkeydown = (event) => {
      const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!move || event.target.tagName !== "BUTTON" || event.altKey) return;
      event.preventDefault();
      go(at + move);
    };
    go(0);
  }

  function describe(data, panel, number) {
    const { name, offsets, indices, start, itemsize, cells } = panel;
    const inside = !cells[number].matches(".gap, .outside");
    const byte = (start + offsets[number]) * itemsize;
    const programs = {};
    for (const { kind, who, marks } of data.accesses) {
      const [, on = [], masked = [], stray = []] = marks.find(([which]) => which === panel.number) ?? [];
      const what = on.includes(number) ? DONE[kind] && `${DONE[kind]} by`
        : stray.includes(number) ? "out of bounds in" : masked.includes(number) && "masked in";
      if (what) (programs[what] ??= new Set()).add(who);
    }
    const history = Object.entries(programs).map(([what, [...who]]) =>
      `${what} program${who.length > 1 ? "s" : ""} ${who.slice(0, 4).join(", ")}` +
      (who.length > 4 ? ` and ${who.length - 4} more` : ""));
    const element = indices[number] && `${name}[${indices[number]}]`;
    return [
      inside ? element : element ? `${element}, outside ${name}` : `not part of ${name}`,
      `offset ${offsets[number]} · byte ${byte} · sector ${Math.floor(byte / SECTOR_BYTES)}`,
      ...(history.length ? history : ["not touched"]),
    ].join("\n");
  }

  // The cell above or below, however the rows have wrapped.
  function vertically(cells, number, direction) {
    const from = cells[number].getBoundingClientRect();
    let best = number, distance = Infinity, row = null;
    for (let other = number + direction; cells[other]; other += direction) {
      const { top, left } = cells[other].getBoundingClientRect();
      if (Math.abs(top - from.top) < 2) continue;
      if (Math.abs(top - (row ??= top)) >= 2) break;
      if (Math.abs(left - from.left) < distance) [best, distance] = [other, Math.abs(left - from.left)];
    }
    return best;
  }

  function addPointer(figure, data, panels) {
    const tip = add("div", "tip", (element) => figure.append(element));
    tip.setAttribute("role", "status");
    const address = ({ start, offsets, itemsize }, number) => (start + offsets[number]) * itemsize;

    function clear() {
      tip.textContent = "";
      for (const cell of figure.querySelectorAll("[data-pointed]")) delete cell.dataset.pointed;
    }

    function point(panel, number) {
      clear();
      const cell = panel.cells[number];
      // Whatever else stands for the same bytes is outlined too.
      for (const other of panels.filter(({ storage }) => storage === panel.storage)) {
        other.cells.forEach((twin, at) => {
          if (address(other, at) === address(panel, number) && !twin.matches(".outside")) twin.dataset.pointed = "";
        });
      }
      cell.dataset.pointed = "";
      tip.textContent = describe(data, panel, number);
      const frame = figure.getBoundingClientRect(), box = cell.getBoundingClientRect();
      const left = box.left + box.width / 2 - frame.left - tip.offsetWidth / 2;
      tip.style.left = `${Math.max(4, Math.min(left, frame.width - tip.offsetWidth - 6))}px`;
      tip.style.top = `${box.bottom - frame.top + 6}px`;
    }

    for (const panel of panels) {
      const { element, cells } = panel;
      let cursor = 0;
      element.tabIndex = 0;
      element.setAttribute("role", "application");
      element.setAttribute("aria-roledescription", "cells, read with the arrow keys");
      element.onpointerover = element.onpointerdown = ({ target }) => {
        if (cells.includes(target)) point(panel, (cursor = cells.indexOf(target)));
      };
      element.onpointerleave = ({ pointerType }) => { if (pointerType === "mouse") clear(); };
      element.onfocus = () => { if (cells.length && element.matches(":focus-visible")) point(panel, cursor); };
      element.onblur = () => { if (element.querySelector("[data-pointed]") && !figure.querySelector(".cells:hover")) clear(); };
      element.onkeydown = (event) => {
        const move = {
          ArrowLeft: () => Math.max(cursor - 1, 0),
          ArrowRight: () => Math.min(cursor + 1, cells.length - 1),
          ArrowUp: () => vertically(cells, cursor, -1),
          ArrowDown: () => vertically(cells, cursor, 1),
          Home: () => 0,
          End: () => cells.length - 1,
        }[event.key];
        if (!move || !cells.length || event.altKey) return;
        event.preventDefault();
        point(panel, (cursor = move()));
      };
    }
    document.addEventListener("keydown", ({ key }) => { if (key === "Escape") clear(); });
    document.addEventListener("pointerdown", ({ target }) => {
      if (!figure.contains(target) || !target.matches(".cells i")) clear();
    });
  }

  for (const figure of document.querySelectorAll(".trace[data-trace]")) {
    const data = JSON.parse(figure.dataset.trace);
    delete figure.dataset.trace; // a notebook runs this file once for each output
    const panels = [...figure.querySelectorAll(".cells")].map((element, number) =>
      ({ ...data.panels[number], number, element, cells: [...element.querySelectorAll("i")] }));
    if (data.accesses.length) addControls(figure, data, painter(figure, data, panels));
    addPointer(figure, data, panels);
  }
})();
