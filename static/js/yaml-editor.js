// The functions.yaml editor's form, which appends an entry.
import { onApply } from "./side-forms.js";
import { editors, send } from "./workbench.js";

const form = document.getElementById("entry-form");
const adder = document.getElementById("add-argument");
const { kind } = form.elements;
let rows = 0;

// A suggestion gives way to the next, but what was typed stays.
function showKind() {
  const choice = kind.selectedOptions[0].dataset;
  for (const part of form.querySelectorAll("[data-part]")) {
    part.hidden = part.disabled = !choice.parts.split(" ").includes(part.dataset.part);
  }
  for (const field of ["name", "description"]) {
    const input = form.elements[field];
    if (!input.value || input.value === input.defaultValue) input.value = choice[field];
    input.defaultValue = choice[field];
  }
}

function addArgument() {
  const row = form.querySelector("template").content.firstElementChild.cloneNode(true);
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
  form.querySelectorAll(".argument").forEach((row) => row.remove());
  addArgument();
  showKind();
  return true;
}

kind.addEventListener("change", showKind);
adder.addEventListener("click", () => addArgument().firstElementChild.focus());
onApply(form.parentElement, addEntry, () => `${form.elements.name.value} is not in the file yet. Add it before saving?`);

addArgument();
showKind();
