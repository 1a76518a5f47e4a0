// The functions.yaml editor's form, which appends an entry.
import { send } from "./workbench.js";

const form = document.getElementById("entry-form");
const adder = document.getElementById("add-argument");
const { kind } = form.elements;
let suggested = {};
let rows = 0;

// A suggestion gives way to the next, but what was typed stays.
function showKind() {
  const choice = kind.selectedOptions[0].dataset;
  for (const part of form.querySelectorAll("[data-part]")) {
    part.hidden = part.disabled = !choice.parts.split(" ").includes(part.dataset.part);
  }
  for (const field of ["name", "description"]) {
    const input = form.elements[field];
    if (!input.value || input.value === suggested[field]) input.value = choice[field];
  }
  suggested = choice;
}

function addArgument() {
  const row = form.querySelector("template").content.firstElementChild.cloneNode(true);
  rows += 1;
  for (const input of row.children) input.name += `:${rows}`;
  adder.parentElement.before(row);
  return row;
}

kind.addEventListener("change", showKind);
adder.addEventListener("click", () => addArgument().firstElementChild.focus());
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const answer = await send(form.dataset.url, Object.fromEntries(new FormData(form)));
  if (!answer?.files) return;
  form.reset();
  form.querySelectorAll(".argument").forEach((row) => row.remove());
  addArgument();
  showKind();
});

addArgument();
showKind();
