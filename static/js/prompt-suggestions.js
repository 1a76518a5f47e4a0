// The list of prompts' names that opens under the cursor of a prompt field. The focus stays in the field.
import { completed, offerAt } from "./prompt-names.js";

const MOVES = { ArrowDown: 1, ArrowUp: -1 };

export class PromptSuggestions {
  offer = { names: [] };
  chosen = 0;

  constructor(box, currentNames) {
    this.field = box.querySelector("textarea");
    this.list = box.querySelector("[role=listbox]");
    this.status = box.querySelector("[data-suggestions-status]");
    this.currentNames = currentNames;
    this.field.setAttribute("aria-autocomplete", "list");
    this.field.setAttribute("aria-controls", this.list.id);
    this.field.addEventListener("input", () => this.#open());
    this.field.addEventListener("keydown", (event) => this.#onKey(event));
    this.field.addEventListener("scroll", () => this.#place());
    this.field.addEventListener("blur", () => this.#close());
    this.field.addEventListener("click", () => this.#close());
    // Or the field would lose the focus, and close the list before the click.
    this.list.addEventListener("mousedown", (event) => event.preventDefault());
  }

  #open() {
    this.offer = offerAt(this.field.value, this.field.selectionStart, this.currentNames());
    const { names } = this.offer;
    if (!names.length) return this.#close();
    this.list.replaceChildren(...names.map((name, index) => this.#option(name, index)));
    this.list.hidden = false;
    this.status.textContent = `Prompts that fit: ${names.length}. Use the arrow keys and Enter, or Escape to close.`;
    this.#place();
    this.#choose(0);
  }

  #close() {
    this.list.hidden = true;
    this.status.textContent = "";
    this.field.removeAttribute("aria-activedescendant");
  }

  #option(name, index) {
    const option = Object.assign(document.createElement("li"), { id: `${this.list.id}-${index}`, textContent: name });
    option.setAttribute("role", "option");
    option.addEventListener("click", () => this.#accept(index));
    return option;
  }

  #choose(index) {
    const options = [...this.list.children];
    this.chosen = (index + options.length) % options.length;
    const chosen = options[this.chosen];
    for (const option of options) option.setAttribute("aria-selected", option === chosen);
    this.field.setAttribute("aria-activedescendant", chosen.id);
    chosen.scrollIntoView({ block: "nearest" });
  }

  #accept(index) {
    const { names, start, end } = this.offer;
    this.field.setSelectionRange(start, end);
    // The only way to insert text that Ctrl+Z takes back.
    document.execCommand("insertText", false, completed(names[index]));
    this.#close();
  }

  #onKey(event) {
    if (this.list.hidden || event.isComposing) return;
    const { key } = event;
    const isPlain = !(event.shiftKey || event.ctrlKey || event.metaKey || event.altKey);
    if (isPlain && key in MOVES) {
      event.preventDefault();
      this.#choose(this.chosen + MOVES[key]);
    } else if (isPlain && (key === "Enter" || key === "Tab")) {
      event.preventDefault();
      this.#accept(this.chosen);
    } else if (/^(Escape|Arrow|Home|End|Page)/.test(key) || event.ctrlKey || event.metaKey) {
      this.#close();
    }
  }

  #place() {
    if (this.list.hidden) return;
    const { offsetTop, offsetLeft, offsetWidth, scrollTop } = this.field;
    const { left, bottom } = pointAt(this.field, this.offer.start);
    const furthestLeft = offsetWidth - this.list.offsetWidth;
    this.list.style.left = `${offsetLeft + Math.min(left, furthestLeft)}px`;
    this.list.style.top = `${offsetTop + bottom - scrollTop}px`;
  }
}

// Where a character of a textarea is. Browsers do not say, so it is measured in an unseen copy that wraps alike.
function pointAt(field, place) {
  const copy = Object.assign(document.createElement("div"), { className: "prompt-measure" });
  const mark = Object.assign(document.createElement("span"), { textContent: "\u200b" });
  copy.append(field.value.slice(0, place), mark);
  copy.style.width = `${field.clientWidth}px`;
  copy.style.padding = getComputedStyle(field).padding;
  field.after(copy);
  const point = { left: mark.offsetLeft, bottom: mark.offsetTop + mark.offsetHeight };
  copy.remove();
  return point;
}
