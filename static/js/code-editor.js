// One file in Ace: its text, its underlined problems and their fixes, and what hovering explains.
import { memberAt } from "./completion.js";
import { followImports, libraryNoteAt } from "./library-links.js";
import { showTab } from "./tabs.js";

// Before any of Ace's modules loads, or it would add inline styles, which the page's policy refuses.
ace.config.set("useStrictCSP", true);
await new Promise((loaded) => ace.config.loadModule("ace/ext/language_tools", loaded));

const { Range } = ace.require("ace/range");
const { HoverTooltip } = ace.require("ace/tooltip");
const tooltip = new HoverTooltip();
const byEditor = new Map();

tooltip.setDataProvider((event, editor) => {
  const notes = byEditor.get(editor).notesAt(event.getDocumentPosition());
  if (!notes.length) return;
  const box = Object.assign(document.createElement("div"), { className: "hover-notes" });
  box.append(...notes.map(({ element }) => element));
  tooltip.showForRange(editor, notes[0].range, box, event);
});

// Enter takes a suggestion only if that adds something. After a whole word, false leaves it to start a new line.
function completeOnEnter({ completer }) {
  // The list follows the typing after a delay, which a quick Enter beats.
  completer.updateCompletions(true);
  if (!completer.activated) return false;
  const { snippet, value, needsPrefix } = completer.popup.getData(completer.popup.getRow());
  const [offered, typed] = [snippet ?? value, completer.completions.filterText];
  // Ace matches loosely, and `import os` must not become `import functools`.
  const isMeant = !needsPrefix || offered.startsWith(typed);
  if (isMeant && offered !== typed) return completer.insertMatch();
  completer.detach();
  return false;
}

export class CodeEditor {
  marks = [];

  constructor(textarea, { readOnly, completers }) {
    const { file, mode } = textarea.dataset;
    this.name = textarea.name;
    this.file = file;
    this.mode = mode;
    const host = document.createElement("div");
    textarea.after(host);
    this.ace = ace.edit(host, {
      value: textarea.defaultValue,
      mode: `ace/mode/${mode}`,
      theme: { cssClass: "ace-console" },
      newLineMode: "unix",
      tabSize: mode === "python" ? 4 : 2,
      wrap: true,
      placeholder: textarea.placeholder,
      readOnly,
      useWorker: false,
      showPrintMargin: false,
      showFoldWidgets: false,
      enableMobileMenu: false,
      enableKeyboardAccessibility: true,
      textInputAriaLabel: file,
      enableBasicAutocompletion: completers,
      enableLiveAutocompletion: completers,
    });
    this.ace.renderer.setScrollMargin(8, 8);
    this.ace.commands.removeCommand("showSettingsMenu");
    this.ace.renderer.scroller.setAttribute("aria-label", `${file}. Press Enter to edit and Escape to leave.`);
    if (completers) {
      this.ace.completer.keyboardHandler.bindKey("Return", completeOnEnter);
      // Or an early suggestion would stay chosen, though a later letter makes another the best.
      this.ace.completer.stickySelectionDelay = -1;
    }
    if (mode === "python") followImports(this.ace);
    byEditor.set(this.ace, this);
    tooltip.addToEditor(this.ace);
  }

  get text() {
    return this.ace.getValue();
  }

  // Through the document, so that Ctrl+Z takes it back.
  set text(text) {
    if (text !== this.text) this.ace.session.doc.setValue(text);
  }

  // Sets the text and goes to where it first differs.
  change(text) {
    const before = this.text.split("\n");
    this.text = text;
    const row = text.split("\n").findIndex((line, at) => line !== before[at]);
    this.#reveal();
    this.ace.gotoLine(row + 1);
    this.ace.scrollToLine(Math.max(row - 1, 0));
  }

  showEnd() {
    this.#reveal();
    this.ace.navigateFileEnd();
    this.ace.renderer.scrollCursorIntoView();
  }

  onChange(listener) {
    this.ace.session.on("change", listener);
  }

  showProblems(problems) {
    const { session } = this.ace;
    for (const { id } of this.marks) session.removeMarker(id);
    this.marks = problems.map((problem) => {
      const range = this.#underline(problem);
      return { problem, range, id: session.addMarker(range, `underline ${problem.severity}`, "text", true) };
    });
    session.setAnnotations(problems.map(({ line, severity, message }) => ({ row: line - 1, type: severity, text: message })));
  }

  // The problems at a position and the member of `air` or the library there, each as an element and the range that it is about.
  notesAt({ row, column }) {
    const hits = this.marks.filter(({ range }) => range.contains(row, column));
    const notes = hits.map(({ problem, range }) => {
      return { range, element: Object.assign(document.createElement("p"), { textContent: problem.message }) };
    });
    const member = this.mode === "python" && memberAt(this.ace.session, row, column);
    if (member) notes.push({ range: new Range(row, member.start, row, member.end), element: member.description });
    const library = this.mode === "python" && libraryNoteAt(this.ace, { row, column });
    if (library) notes.push({ range: this.ace.session.getWordRange(row, column), element: library });
    return notes;
  }

  applyFix({ line, column, end_line, end_column, text }) {
    this.ace.session.replace(Range.fromPoints(this.#point(line, column), this.#point(end_line, end_column)), text);
    this.goTo(line, column);
  }

  goTo(line, column = 1) {
    this.#reveal();
    this.ace.container.scrollIntoView({ block: "nearest" });
    this.ace.gotoLine(line, this.#point(line, column).column);
    this.ace.focus();
  }

  #reveal() {
    const panel = this.ace.container.closest("[role=tabpanel]");
    if (panel) showTab(panel.id);
    this.ace.resize(true);
  }

  // The server counts characters from 1; Ace counts UTF-16 units from 0.
  #point(line, column) {
    const before = [...this.ace.session.getLine(line - 1)].slice(0, column - 1);
    return { row: line - 1, column: before.join("").length };
  }

  #underline({ line, column, end_column }) {
    const start = this.#point(line, column);
    const end = this.#point(line, end_column ?? Infinity);
    // Something missing at a line's end has no text of its own to underline.
    if (end.column <= start.column) start.column = Math.max(0, end.column - 1);
    return new Range(start.row, start.column, end.row, Math.max(end.column, 1));
  }
}
