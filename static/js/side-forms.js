// Forms whose result goes into an editor's text: the parameters table, and the one that adds a YAML entry.
// Saving or running from such a form applies it first. This loads before workbench.js, to see the keys first.
import { hasTyping } from "./unsaved.js";

const BUTTONS = { s: "save", enter: "run" };
let side;
let applying = false;
let pressing = false;

// `apply` gives whether the form's edits are now in the text. `question` asks about a form that is not in use.
export function onApply(container, apply, question) {
  side = { container, apply, question };
  container.addEventListener("submit", (event) => {
    event.preventDefault();
    applyOnce();
  });
}

// A double click would otherwise apply the form twice.
async function applyOnce() {
  if (applying || !side.container.querySelector("form").reportValidity()) return false;
  applying = true;
  return side.apply().finally(() => (applying = false));
}

async function applyThenPress(event, id) {
  event.preventDefault();
  event.stopImmediatePropagation();
  if (!(await applyOnce())) return;
  pressing = true;
  document.getElementById(id).click();
  pressing = false;
}

function isInUse() {
  if (side.container.matches("dialog")) return side.container.open;
  return side.container.contains(document.activeElement) && hasTyping(side.container.querySelector("form"));
}

// A form that is only half filled in does not hold up a save, and stays as it is.
function isWantedInSave() {
  const form = side.container.querySelector("form");
  return side.question && hasTyping(form) && form.checkValidity() && confirm(side.question());
}

function onShortcut(event) {
  const id = (event.ctrlKey || event.metaKey) && BUTTONS[event.key?.toLowerCase()];
  if (!side || !id) return;
  if (isInUse() || (id === "save" && isWantedInSave())) applyThenPress(event, id);
}

function onClick(event) {
  if (side && !pressing && event.target.closest("#save") && isWantedInSave()) applyThenPress(event, "save");
}

addEventListener("keydown", onShortcut, { capture: true });
addEventListener("click", onClick, { capture: true });
