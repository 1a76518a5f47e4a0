// What every form does. It is the browser's half of two guards: console/repeats.py and console/pages/erasing.py.

let pageId = newId();

function newId() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

// A page that comes back through the history, or is replaced by an answer, is being shown anew.
addEventListener("pageshow", () => (pageId = newId()));
document.addEventListener("htmx:afterSwap", () => (pageId = newId()));
document.addEventListener("htmx:configRequest", ({ detail }) => (detail.headers["Page-Id"] = pageId));

// The second half of a double click would cut off the first one's answer, or press a button in that answer.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  // The attribute, since a field named method takes the place of the form's property.
  const posts = button?.type === "submit" && button.form?.getAttribute("method") === "post";
  if (event.detail > 1 && posts) event.preventDefault();
});

// A variable's value is a textarea only to keep pasted line breaks. Enter does what it does in an input.
document.addEventListener("keydown", (event) => {
  const isPlainEnter = event.key === "Enter" && !event.shiftKey && !event.ctrlKey && !event.metaKey && !event.isComposing;
  if (!isPlainEnter || !event.target.matches("textarea.value")) return;
  if (event.target.value.includes("\n") && !event.target.matches(".masked")) return;
  event.preventDefault();
  const scope = event.target.closest("form, dialog");
  scope.querySelector(".button.primary, .button.danger")?.click();
});

document.addEventListener("htmx:afterSwap", () => {
  const [question, ...later] = document.querySelectorAll("dialog.question");
  if (!question) return;
  // Asked again, because the secret was replaced meanwhile.
  if (later.length) dismiss(question);
  ask(later.at(-1) ?? question);
});

function ask(question) {
  question.querySelector("[type=button]").addEventListener("click", () => dismiss(question));
  question.addEventListener("close", () => question.remove());
  question.showModal();
}

// Its fields hold the answer "yes", so they must not stay in the form.
function dismiss(question) {
  question.close();
  question.remove();
}

// A failure is told in a toast, which the dialog would cover.
for (const failure of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(failure, () => document.querySelectorAll("dialog.question").forEach(dismiss));
}
