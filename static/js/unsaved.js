// Asks before anything drops what was typed into a form: a link, another form, Escape in a dialog, or leaving.
// It covers every form that posts. `data-transient` exempts a form or a field that holds no work.

const QUESTION = "Discard what you typed? It has not been saved.";
const FIELDS = "textarea, select, input:not([type=hidden], [type=search], [type=submit])";
const SIGNING_IN = ".entrance, [autocomplete=current-password], [autocomplete=one-time-code]";
const EXEMPT = `[data-transient], dialog:not([open]), ${SIGNING_IN}`;

// What fields held before a form came back unsaved, since its defaults are now the typed values.
const originals = new Map();
// What fields held when their form was saved, or when the user agreed to lose it.
let released = new Map();
// The same for each htmx request, in case its answer is a redirect.
const sent = new WeakMap();

const isTick = (field) => field.type === "checkbox" || field.type === "radio";
const guardedForms = (within = document) => [...within.querySelectorAll("form[method=post]")].filter(isGuarded);
const fieldsOf = (form) => [...form.elements].filter((field) => field.matches(FIELDS) && isGuarded(field));

function isGuarded(element) {
  return !element.closest(EXEMPT) && !element.matches(":disabled");
}

function keyOf(field) {
  return JSON.stringify([field.form.getAttribute("action"), field.name, isTick(field) && field.value]);
}

function valueOf(field) {
  if (isTick(field)) return field.checked;
  if (field.matches("select")) return JSON.stringify([...field.selectedOptions].map(({ value }) => value));
  return field.value;
}

// From a copy that is reset, so that the browser's own rules apply, as for a select with nothing selected.
function originalOf(field) {
  if (originals.has(keyOf(field))) return originals.get(keyOf(field));
  const form = document.createElement("form");
  const copy = form.appendChild(field.cloneNode(true));
  form.reset();
  return valueOf(copy);
}

function snapshot(forms) {
  return new Map(forms.flatMap(fieldsOf).map((field) => [field, valueOf(field)]));
}

// A script sets `data-edited` for a change that no field shows, such as a removed row.
export function hasTyping(form) {
  if ("edited" in form.dataset) return true;
  return fieldsOf(form).some((field) => valueOf(field) !== originalOf(field) && valueOf(field) !== released.get(field));
}

function mayDrop(forms) {
  return !forms.some(hasTyping) || confirm(QUESTION);
}

function formsBesides(form) {
  return guardedForms().filter((other) => other !== form);
}

// For a step after which the page goes, so that the browser does not ask a second time.
function askBeforeLeaving(event, forms) {
  if (mayDrop(forms)) released = snapshot(guardedForms());
  else event.preventDefault();
}

function leavesThePage(link, event) {
  if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return false;
  return !link.matches("[target=_blank], [download], [href^='#']");
}

// Links are asked about here, since Safari on iOS has no beforeunload.
addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || event.defaultPrevented || !leavesThePage(link, event)) return;
  // A form's own Cancel is the answer already.
  const cancelled = link.textContent.trim() === "Cancel" && link.closest("form");
  askBeforeLeaving(event, formsBesides(cancelled));
});

addEventListener("submit", (event) => {
  if (!event.defaultPrevented) askBeforeLeaving(event, formsBesides(event.target));
});

addEventListener("beforeunload", (event) => {
  if (guardedForms().some(hasTyping)) event.preventDefault();
});

// A page that Back brings out of the browser's cache has its typing again.
addEventListener("pageshow", () => released.clear());

// The answer to a post replaces the whole page, and the other forms with it.
addEventListener("htmx:beforeRequest", (event) => {
  const { elt, xhr, requestConfig } = event.detail;
  if (requestConfig.verb === "get" || event.defaultPrevented) return;
  if (mayDrop(formsBesides(elt.closest("form")))) sent.set(xhr, snapshot(guardedForms()));
  else event.preventDefault();
});

addEventListener("htmx:beforeOnLoad", ({ detail: { elt, xhr } }) => {
  if (!sent.has(xhr)) return;
  if (xhr.getResponseHeader("HX-Redirect")) released = sent.get(xhr);
  else if (elt.matches("form")) fieldsOf(elt).forEach((field) => originals.set(keyOf(field), originalOf(field)));
});

function askBeforeClosing(event, dialog) {
  if (!guardedForms(dialog).some(hasTyping)) return;
  event.preventDefault();
  if (confirm(QUESTION)) dialog.close();
}

// The key itself, because Chromium lets a page refuse only the first `cancel` in a row.
addEventListener("keydown", (event) => {
  const dialog = document.querySelector("dialog[open]");
  if (dialog && event.key === "Escape" && !event.isComposing) askBeforeClosing(event, dialog);
});
// A phone's Back gesture.
addEventListener("cancel", (event) => event.target.matches("dialog") && askBeforeClosing(event, event.target), { capture: true });
