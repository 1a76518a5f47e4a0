// Help with AirScript: completes members of `air`, declared arguments and known variables, and describes members.

// From the reference panel, so that the two cannot disagree.
const entries = [...document.querySelectorAll("[data-member]")];
const members = entries.map((entry, index) => {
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

// Whether the character at this place is outside comments and strings. An f-string's braces hold code.
function isCode(session, row, column) {
  return !/comment|string/.test(session.getTokenAt(row, column + 1).type);
}

function candidates(session, { row, column }, words) {
  const before = session.getLine(row).slice(0, column);
  const endsInCode = (pattern) => pattern.test(before) && isCode(session, row, before.search(pattern));
  if (endsInCode(/(?<![\w.])air\.\w*$/)) return members;
  const [, list, meta] = QUOTED.find(([pattern]) => endsInCode(pattern)) ?? [];
  return (words[list] ?? []).map((value) => ({ value, meta }));
}

// The columns of the `air.member` at this place and a copy of its entry in the reference, or null.
export function memberAt(session, row, column) {
  const uses = [...session.getLine(row).matchAll(/(?<![\w.])air\.(\w+)/g)];
  const use = uses.find((each) => each.index <= column && column <= each.index + each[0].length);
  const entry = use && entries.find(({ dataset }) => dataset.member === use[1]);
  if (!entry || !isCode(session, row, use.index)) return null;
  const description = Object.assign(document.createElement("dl"), { className: "reference" });
  description.append(...entry.cloneNode(true).children);
  return { start: use.index, end: use.index + use[0].length, description };
}

export function airCompleter(currentWords) {
  return {
    triggerCharacters: [".", '"', "'"],
    getCompletions(editor, session, position, prefix, done) {
      done(null, candidates(session, position, currentWords()));
    },
  };
}
