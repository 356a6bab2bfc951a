// Put a control under each block that runs in the page, and mark the solved exercises.
// All else is in run/, and is loaded when the reader asks for it.
(() => {
  "use strict";

  const root = new URL("..", document.currentScript.src);
  const FROM_DISK = "A browser will not run Python for a page that was opened from the disk. " +
    "In the site's folder, run python3 -m http.server, and open http://localhost:8000.";

  // The key has the site's path, since sites on one host share their storage.
  const keyOf = (name) => `triton-measured:${root.pathname}:${name}`;

  function markSolved() {
    const marks = [...document.querySelectorAll("[data-solved]")];
    for (const mark of marks) {
      try {
        mark.hidden = !localStorage.getItem(keyOf(`solved:${mark.dataset.solved}`));
      } catch {
        return; // an exercise's own page says that nothing can be saved
      }
    }
    for (const line of document.querySelectorAll(".exercise-progress")) {
      line.textContent = `You have solved ${marks.filter((mark) => !mark.hidden).length} of ${marks.length} in this browser.`;
    }
  }

  async function open(place, say, options) {
    if (location.protocol === "file:") return say(FROM_DISK);
    try {
      const { mount } = await import(new URL("assets/run/places.js", root));
      await mount(place, { keyOf, markSolved, ...options });
      say("");
    } catch {
      say("The editor could not be downloaded. Check the connection, and reload the page.");
    }
  }

  function addNote(parent) {
    const note = parent.appendChild(document.createElement("span"));
    note.setAttribute("role", "status");
    return (text) => { note.textContent = text; };
  }

  for (const listing of document.querySelectorAll("[data-run]")) {
    const bar = Object.assign(document.createElement("p"), { className: "run-offer" });
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Edit and run" });
    bar.append(button);
    listing.after(bar);
    const say = addNote(bar);
    let opening = null;
    button.onclick = () => { opening ??= open(listing, say, { offer: button }).then(() => { opening = null; }); };
  }

  // A link that runs the page's first kernel, and otherwise leads to the playground.
  document.querySelector("a.run-first")?.addEventListener("click", (event) => {
    const button = document.querySelector(".run-offer button");
    if (!button) return;
    event.preventDefault();
    button.scrollIntoView({ block: "center" });
    button.click();
  });

  addEventListener("load", () => {
    for (const place of document.querySelectorAll("[data-exercise], [data-playground]")) {
      open(place, addNote(place.appendChild(document.createElement("p"))));
    }
  });
  addEventListener("pageshow", markSolved);
})();
