// Help with AirScript: completes members of `air`, arguments, variables, modules and libraries, and describes members.
import { moduleBeingImported, moduleCalled } from "./imports.js";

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

const STORE = "store.";
const storeMethods = members
  .filter(({ caption }) => caption.startsWith(STORE))
  .map((each) => ({ ...each, caption: each.caption.slice(STORE.length), snippet: each.snippet.slice(STORE.length) }));

const QUOTED = [
  [/\.args(?:\[|\.get\()\s*["'][\w-]*$/, "arguments", "argument"],
  [/\.get_config\(\s*(?:name\s*=\s*)?["'][\w-]*$/, "variables", "variable"],
];

// Whether the character at this place is outside comments and strings. An f-string's braces hold code.
function isCode(session, row, column) {
  return !/comment|string/.test(session.getTokenAt(row, column + 1)?.type);
}

function candidates(session, { row, column }, words) {
  const before = session.getLine(row).slice(0, column);
  const endsInCode = (pattern) => pattern.test(before) && isCode(session, row, before.search(pattern));
  if (endsInCode(/(?<![\w.])air\.\w*$/)) return members;
  if (endsInCode(/(?<![\w.])(?:air\.)?store\.\w*$/) && session.getValue().includes("air.store")) return storeMethods;
  const [, list, meta] = QUOTED.find(([pattern]) => endsInCode(pattern)) ?? [];
  return (words[list] ?? []).map((value) => ({ value, meta }));
}

// The columns of the `air.member` at this place and a copy of its entry in the reference, or null.
export function memberAt(session, row, column) {
  const uses = [...session.getLine(row).matchAll(/(?<![\w.])air\.((?:store\.)?\w+)/g)];
  const use = uses.find((each) => each.index <= column && column <= each.index + each[0].length);
  const entry = use && entries.find(({ dataset }) => dataset.member === use[1]);
  if (!entry || !isCode(session, row, use.index)) return null;
  const description = Object.assign(document.createElement("dl"), { className: "reference" });
  description.append(...entry.cloneNode(true).children);
  return { start: use.index, end: use.index + use[0].length, description };
}

// By module, the names within it. Each is fetched when it is first needed, which keeps the page light.
const fetched = new Map();
// A library may have been changed in another tab.
addEventListener("focus", () => fetched.clear());

// Gives whether the server answered. If not, the next key asks again.
async function fetchMembers(module) {
  fetched.set(module, []);
  const address = `${document.getElementById("workbench").dataset.membersUrl}?of=${encodeURIComponent(module)}`;
  try {
    fetched.set(module, (await (await fetch(address)).json()).members);
    return true;
  } catch {
    fetched.delete(module);
    return false;
  }
}

// The module whose names can be typed at the cursor, and whether that is within an import. Or null.
function moduleAtCursor(editor) {
  const { session } = editor;
  const { row, column } = editor.getCursorPosition();
  const line = session.getLine(row).slice(0, column);
  if (!line || !isCode(session, row, column - 1)) return null;
  const imported = moduleBeingImported([...session.getLines(0, row - 1), line].join("\n"));
  if (imported !== null) return { module: imported, isImport: true };
  const name = /(?<![\w.])([\w.]+)\.\w*$/.exec(line)?.[1];
  const module = name && moduleCalled(name, editor.getValue());
  return module ? { module, isImport: false } : null;
}

function suggestion({ name, kind, usage = "", summary }, isImport) {
  const isCalled = !isImport && usage.includes("(");
  return {
    caption: name,
    snippet: isCalled ? `${name}($0)` : name,
    needsPrefix: true,
    meta: kind ?? (usage.startsWith("await ") ? "await" : ""),
    docText: [usage, summary].filter(Boolean).join("\n\n"),
  };
}

// It answers at once, with what it has, since Ace would take the arrow keys and Enter while it waited.
export const moduleCompleter = {
  triggerCharacters: [".", " "],
  getCompletions(editor, session, position, prefix, done) {
    const wanted = moduleAtCursor(editor);
    if (wanted && !fetched.has(wanted.module)) completeOnceFetched(editor, wanted.module);
    const known = fetched.get(wanted?.module) ?? [];
    done(null, known.map((member) => suggestion(member, wanted.isImport)));
  },
};

async function completeOnceFetched(editor, module) {
  if (!(await fetchMembers(module))) return;
  if (editor.isFocused() && moduleAtCursor(editor)?.module === module) editor.execCommand("startAutocomplete");
}

export function airCompleter(currentWords) {
  return {
    triggerCharacters: [".", '"', "'"],
    getCompletions(editor, session, position, prefix, done) {
      done(null, candidates(session, position, currentWords()));
    },
  };
}
