// The functions.yaml editor's form, which appends an entry and shares its column with Try it.
import { suggestSize } from "./panes.js";
import { onApply } from "./side-forms.js";
import { editors, send } from "./workbench.js";

// Try it's share of the column, in percent, while an entry is being written.
const TRY_ASIDE = 18;

const tryIt = document.getElementById("try-it");
const form = document.getElementById("entry-form");
const argumentAdder = document.getElementById("add-argument");
const { kind, sign_in: signIn } = form.elements;
let rows = 0;

const partsOf = (select) => select.selectedOptions[0].dataset.parts.split(" ");

function showParts() {
  const shown = partsOf(kind);
  if (shown.includes("custom")) shown.push(...partsOf(signIn));
  for (const part of form.querySelectorAll("[data-part]")) {
    part.hidden = part.disabled = !shown.includes(part.dataset.part);
  }
}

// A suggestion gives way to the next, but what was typed stays.
function showKind() {
  showParts();
  const choice = kind.selectedOptions[0].dataset;
  for (const field of ["name", "description"]) {
    const input = form.elements[field];
    if (!input.value || input.value === input.defaultValue) input.value = choice[field];
    input.defaultValue = choice[field];
  }
}

function addRow(adder) {
  const row = adder.closest("fieldset").querySelector("template").content.firstElementChild.cloneNode(true);
  rows += 1;
  for (const input of row.children) input.name += `:${rows}`;
  adder.parentElement.before(row);
  return row;
}

async function addEntry() {
  const answer = await send(form.dataset.url, Object.fromEntries(new FormData(form)));
  // The editor refuses the longer text if something was typed into it meanwhile.
  if (!answer?.files || answer.files.text !== editors[0].text) return false;
  form.reset();
  form.querySelectorAll("[data-row]").forEach((row) => row.remove());
  addRow(argumentAdder);
  showKind();
  form.scrollTop = 0;
  makeRoomToTry();
  return true;
}

// Enough to show all of its form, for the chosen function.
function makeRoomToTry() {
  const fields = tryIt.querySelector("fieldset");
  const body = tryIt.querySelector("form");
  const below = parseFloat(getComputedStyle(body).paddingBottom);
  const needed = fields.getBoundingClientRect().bottom + body.scrollTop + below - tryIt.getBoundingClientRect().top;
  suggestSize(tryIt, (100 * needed) / tryIt.parentElement.offsetHeight);
}

// A save that needs a new value leads on to it, once the rest of its answer has been taken in.
function followLink({ target }) {
  const link = target.querySelector("a[data-follow]");
  if (link) setTimeout(() => link.click());
}

addEventListener("panel-replaced", followLink);
for (const use of ["focusin", "input"]) form.addEventListener(use, () => suggestSize(tryIt, TRY_ASIDE));
// Not on focus, which would move a field away from under the pointer in the middle of a click.
for (const use of ["click", "keyup", "submit"]) tryIt.addEventListener(use, makeRoomToTry);
tryIt.addEventListener("panel-replaced", () => form.contains(document.activeElement) || makeRoomToTry());
kind.addEventListener("change", showKind);
signIn.addEventListener("change", showParts);
for (const adder of form.querySelectorAll("[data-add-row]")) {
  adder.addEventListener("click", () => addRow(adder).firstElementChild.focus());
}
onApply(form.parentElement, addEntry, () => `${form.elements.name.value} is not in the file yet. Add it before saving?`);

addRow(argumentAdder);
showKind();
makeRoomToTry();
