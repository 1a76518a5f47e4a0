// One file in Ace: its text, its underlined problems and their fixes.
import { showTab } from "./tabs.js";

// Before any of Ace's modules loads, or it would add inline styles, which the page's policy refuses.
ace.config.set("useStrictCSP", true);
await new Promise((loaded) => ace.config.loadModule("ace/ext/language_tools", loaded));

const { Range } = ace.require("ace/range");
const { HoverTooltip } = ace.require("ace/tooltip");
const tooltip = new HoverTooltip();
const byEditor = new Map();

tooltip.setDataProvider((event, editor) => {
  const { row, column } = event.getDocumentPosition();
  const hits = byEditor.get(editor).marks.filter(({ range }) => range.contains(row, column));
  if (!hits.length) return;
  const text = hits.map(({ problem }) => problem.message).join("\n\n");
  tooltip.showForRange(editor, hits[0].range, Object.assign(document.createElement("div"), { textContent: text }), event);
});

export class CodeEditor {
  marks = [];

  constructor(textarea, { readOnly, completers }) {
    const { file, mode } = textarea.dataset;
    this.name = textarea.name;
    this.file = file;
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
