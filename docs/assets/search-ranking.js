// Rank the site's sections for a query, from the index of scripts/search/index.py.
window.searchRanking = (index) => {
  const PAIR = 0.45; // what two words add for standing together
  const WHOLE_TITLE = 0.5;
  const GUESS = 0.7; // a word that is unfinished or misspelt
  const SAME_PAGE = 0.9; // each further hit on one page
  const LETTERS = [..."abcdefghijklmnopqrstuvwxyz"];

  const stopWords = new Set(index.stopWords);
  const stems = new Map(Object.entries(index.stems));
  const weights = new Map(Object.entries(index.weights));

  const total = (numbers) => numbers.reduce((a, b) => a + b, 0);

  const wordsOf = (text) =>
    (text.toLowerCase().match(new RegExp(index.name, "g")) ?? [])
      .filter((name) => !stopWords.has(name))
      .flatMap((name) => name.match(new RegExp(index.word, "g")) ?? []);

  const slips = (word) =>
    [...word, ""].flatMap((letter, i) => {
      const [before, after] = [word.slice(0, i), word.slice(i + 1)];
      const swapped = before + after.slice(0, 1) + letter + after.slice(1);
      const typed = LETTERS.flatMap((other) => [other, other + letter]);
      return [swapped, ...["", ...typed].map((middle) => before + middle + after)];
    });

  // The stems that a word may stand for, each with how sure that is.
  const readings = (word) => {
    if (stems.has(word)) return [[stems.get(word), 1]];
    if (weights.has(word)) return [[word, 1]];
    const begun = [...stems.keys()].filter((known) => known.startsWith(word));
    const misspelt = word.length > 4 && word.length < 30 ? slips(word) : [];
    const guesses = [...begun, ...misspelt].map((known) => stems.get(known));
    // An ending that the site does not use, as in "crashing".
    const cut = [1, 2, 3, 4].map((n) => word.slice(0, -n));
    guesses.push(cut.find((start) => start.length > 3 && weights.has(start)));
    return [...new Set(guesses)].filter(Boolean).map((stem) => [stem, GUESS]);
  };

  // For each section, the best weight that any of these terms has in it.
  const bestOf = (terms) => {
    const best = new Map();
    for (const [term, share] of terms) {
      const found = weights.get(term) ?? [];
      for (let i = 0; i < found.length; i += 2)
        best.set(found[i], Math.max(best.get(found[i]) ?? 0, share * found[i + 1]));
    }
    return best;
  };

  const rank = (query) => {
    const words = wordsOf(query).map(readings);
    const singles = words.map(bestOf);
    const pairs = words.slice(1).map((seconds, i) =>
      bestOf(words[i].flatMap(([a, p]) => seconds.map(([b, q]) => [a + b, p * q]))),
    );
    const title = bestOf([[`=${words.map((word) => word[0]?.[0]).join("")}`, 1]]);
    // A section keeps the share of its score that it holds of the query, in which a
    // rare word counts for more than a common one.
    const rarity = singles.map(({ size }) => Math.log(1 + index.sections.length / (size + 5)));
    const hits = [...new Set([...singles, ...pairs].flatMap((found) => [...found.keys()]))]
      .map((section) => {
        const sum = (all) => total(all.map((found) => found.get(section) ?? 0));
        const held = rarity.filter((_, i) =>
          [singles[i], pairs[i - 1], pairs[i]].some((found) => found?.has(section)),
        );
        const weight = sum(singles) + PAIR * sum(pairs) + WHOLE_TITLE * sum([title]);
        return { section, score: (weight * total(held)) / total(rarity) };
      })
      .sort((a, b) => b.score - a.score);
    const seen = new Map();
    for (const hit of hits) {
      const [page] = index.sections[hit.section][0].split("#");
      hit.score *= SAME_PAGE ** (seen.get(page) ?? 0);
      seen.set(page, (seen.get(page) ?? 0) + 1);
    }
    const asked = new Set(words.flat().map(([stem]) => stem));
    return {
      sections: hits.sort((a, b) => b.score - a.score).map((hit) => hit.section),
      askedIn: (text) => wordsOf(text).map((w) => stems.get(w)).filter((s) => asked.has(s)),
    };
  };

  // The twin of `match` in snippets/pitfalls/errors/catalog.py.
  const knownError = (text) => {
    const lines = text.replaceAll("\\'", "'").split(/\r?\n/);
    const elsewhere = text.match(index.frame) && !text.match(index.fromTriton);
    const holds = (line, [part, ...rest]) => {
      if (part === undefined) return true;
      const at = line.indexOf(part);
      return at >= 0 && holds(line.slice(at + part.length), rest);
    };
    for (const some of [lines.filter((line) => !line.startsWith(" ")), lines])
      for (const [section, parts, common, cause] of index.errors) {
        const line = some.find((one) => holds(one, parts));
        if (line && !(common && elsewhere)) return { section, cause };
      }
    return null;
  };

  return { rank, knownError };
};
