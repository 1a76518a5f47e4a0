// Completion in AirScript: the members of `air`, declared arguments and known variables.

// From the reference panel, so that the two cannot disagree.
const members = [...document.querySelectorAll("[data-member]")].map((entry, index) => {
  const { member, method, async } = entry.dataset;
  return {
    caption: member,
    // Of equally good matches, the one that the reference lists first is the more common.
    score: -index / 100,
    snippet: method === undefined ? member : `${member}($0)`,
    meta: async === undefined ? "" : "await",
    docText: `${entry.querySelector("dt").textContent}\n\n${entry.querySelector("dd").textContent}`,
  };
});

const QUOTED = [
  [/\.args(?:\[|\.get\()\s*["'][\w-]*$/, "arguments", "argument"],
  [/\.get_config\(\s*(?:name\s*=\s*)?["'][\w-]*$/, "variables", "variable"],
];

function candidates(before, words) {
  if (/\bair\.\w*$/.test(before)) return members;
  const [, list, meta] = QUOTED.find(([pattern]) => pattern.test(before)) ?? [];
  return (words[list] ?? []).map((value) => ({ value, meta }));
}

export function airCompleter(currentWords) {
  return {
    triggerCharacters: [".", '"', "'"],
    getCompletions(editor, session, { row, column }, prefix, done) {
      done(null, candidates(session.getLine(row).slice(0, column), currentWords()));
    },
  };
}
