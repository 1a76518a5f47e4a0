// Leads from an import to its library. The addresses are those of the links above the code.
import { libraryImportedAt } from "./imports.js";

// The link to the library that is imported at this position, or to the page that would create it.
function linkAt(editor, position) {
  const name = libraryImportedAt(editor.getValue(), editor.session.doc.positionToIndex(position));
  return name && document.querySelector(`a[data-library="${name}"]`);
}

// What hovering over an import shows, or null.
export function libraryNoteAt(editor, position) {
  const link = linkAt(editor, position);
  if (!link) return null;
  const note = document.createElement("p");
  const keys = Object.assign(document.createElement("span"), { className: "muted", textContent: "Ctrl+click, or Alt+Enter" });
  note.append(Object.assign(document.createElement("a"), { href: link.href, textContent: link.title }), " ", keys);
  return note;
}

export function followImports(editor) {
  editor.commands.addCommand({
    name: "openLibrary",
    bindKey: "Alt-Enter",
    readOnly: true,
    exec: () => linkAt(editor, editor.getCursorPosition())?.click(),
  });
  editor.on("click", (event) => event.getAccelKey() && linkAt(editor, event.getDocumentPosition())?.click());
}
