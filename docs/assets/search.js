// Let an error be pasted into the search. The theme reads quotes, colons, ^, + and - as
// query syntax, and ranks one word of a title above a whole message. So a paste is cut
// down to its words, and the closest entry of "Error messages" is put first.
(() => {
  const ROOT = new URL("..", document.currentScript.src);
  const ERRORS_PAGE = "troubleshooting/errors.html#";
  const EXCEPTION = /^[A-Za-z_][\w.]*(Error|Exception|Resources|Construct): /;
  const POINTS_AT_SOURCE = /: at \d+:\d+:$/;
  const CHAINED = "The above exception was the direct cause";
  const PATH = /(?<![\w.])\/[^\s'")]+/g;
  const WORD = /\w+(\.\w+)*/g;
  // The theme matches each word as a prefix, so a shorter one would match every page.
  const SHORTEST_WORD = 3;
  // A reader's message has other names and numbers than ours, so not all words agree.
  const FEWEST_SHARED = 3;
  const LEAST_SHARE = 0.75;

  const box = document.querySelector("[data-md-component=search-query]");
  const results = document.querySelector(".md-search-result__list");
  const closest = document.createElement("ol");
  closest.className = results.className;
  let known;

  // Of a traceback, the cause. Triton's compiler puts its words after the kernel's source.
  const messageIn = (text) => {
    const lines = text.split(CHAINED)[0].trim().split(/\s*\n\s*/);
    const last = lines.findLast((line) => EXCEPTION.test(line));
    if (!last) return text;
    return POINTS_AT_SOURCE.test(last) ? lines.at(-1) : last;
  };

  const wordsOf = (text) => {
    const words = [...new Set(text.replace(PATH, " ").match(WORD))];
    const telling = words.filter((word) => word.length >= SHORTEST_WORD);
    return telling.length ? telling : words;
  };

  // In the theme's index, a message is a <pre> with no <code> in it. One that has lines
  // left out may be pasted in either of its parts.
  const loadMessages = async () => {
    // A page on the disk may not fetch. There the theme loads the index as a script.
    const { docs } =
      location.protocol === "file:"
        ? window.__index
        : await (await fetch(new URL("search/search_index.json", ROOT))).json();
    return docs
      .filter(({ location }) => location.startsWith(ERRORS_PAGE))
      .flatMap(({ location, title, text }) =>
        [...text.matchAll(/<pre>([^<]+)<\/pre>/g)]
          .flatMap(([, message]) => message.split("\n…\n"))
          .map((html) => {
            const words = wordsOf(html.replace(/&\w+;/g, " ").toLowerCase());
            return { location, title, html, words };
          }),
      );
  };

  const closestTo = (query, messages) => {
    const asked = wordsOf(query.toLowerCase());
    let best = { likeness: 0 };
    for (const message of messages) {
      const sizes = [asked.length, message.words.length];
      const shared = message.words.filter((word) => asked.includes(word)).length;
      if (shared < Math.max(FEWEST_SHARED, LEAST_SHARE * Math.min(...sizes))) continue;
      const likeness = shared / (sizes[0] + sizes[1]);
      if (likeness > best.likeness) best = { likeness, message };
    }
    return best.message;
  };

  // The theme's own markup, so that the arrow keys work. Enter opens the highest score.
  const hit = ({ location, title, html }) => `
    <li class="md-search-result__item closest-message">
      <a href="${new URL(location, ROOT)}" class="md-search-result__link" tabindex="-1">
        <article class="md-search-result__article md-typeset" data-md-score="Infinity">
          <h1>${title}</h1><p>Closest error message: <code>${html}</code></p>
        </article>
      </a>
    </li>`;

  const showClosest = async () => {
    const messages = await (known ??= loadMessages()).catch(() => {
      known = undefined; // the next key tries again
      return [];
    });
    const message = closestTo(box.value, messages);
    closest.innerHTML = message ? hit(message) : "";
    results.before(closest);
  };

  box.addEventListener("input", showClosest);
  box.form.addEventListener("reset", () => closest.replaceChildren());
  box.addEventListener("paste", (event) => {
    const words = wordsOf(messageIn(event.clipboardData.getData("text")));
    if (!words.length) return;
    event.preventDefault();
    box.setRangeText(words.join(" "), box.selectionStart, box.selectionEnd, "end");
    box.dispatchEvent(new Event("input"));
    // The theme waits for a key to be released, and a paste from a menu has none.
    box.dispatchEvent(new KeyboardEvent("keyup"));
  });
})();
