// Completing `{{prompt:Name}}`: which names fit what is being typed. It serves the prompt field and a prompt's editor.

const MARK = "prompt:";
const OPENED = /\{\{([^{}\n]*)$/;
// The rest of an include that the cursor is in. Other text before a `}}`, such as JSON, must stay.
const REST = /^(?:[a-z]*:)?[\p{L}\p{M}\p{Nd} _-]*\}\}/u;

function namesThatFit(names, typed) {
  const wanted = typed.replace(MARK, "").trimStart();
  const starting = names.filter((name) => name.toLowerCase().startsWith(wanted));
  const containing = names.filter((name) => name.toLowerCase().includes(wanted));
  const isTypingTheMark = MARK.startsWith(typed);
  return [...new Set([...starting, ...containing, ...(isTypingTheMark ? names : [])])];
}

// The names to offer at this place in the text, and the range that the chosen one's `completed` text replaces.
export function offerAt(text, place, names) {
  const lineStart = text.lastIndexOf("\n", place - 1) + 1;
  const typed = OPENED.exec(text.slice(lineStart, place))?.[1];
  if (typed === undefined) return { names: [] };
  const rest = REST.exec(text.slice(place))?.[0] ?? "";
  return { names: namesThatFit(names, typed.toLowerCase()), start: place - typed.length, end: place + rest.length };
}

export function completed(name) {
  return `${MARK}${name}}}`;
}

// For a CodeEditor. `currentNames` gives the names that can be included.
export function promptCompleter(currentNames) {
  function offerIn(editor) {
    const { row, column } = editor.getCursorPosition();
    return { row, ...offerAt(editor.session.getLine(row), column, currentNames()) };
  }

  function insertMatch(editor, { value }) {
    const { row, start, end } = offerIn(editor);
    editor.selection.setRange({ start: { row, column: start }, end: { row, column: end } });
    editor.insert(value);
  }

  return {
    triggerCharacters: ["{"],
    // Ace filters by the word at the cursor, and a name may hold spaces.
    identifierRegexps: [/[^{}]/],
    getCompletions(editor, session, position, prefix, done) {
      const suggestion = (name) => ({ caption: MARK + name, value: completed(name), completer: { insertMatch } });
      done(null, offerIn(editor).names.map(suggestion));
    },
  };
}
