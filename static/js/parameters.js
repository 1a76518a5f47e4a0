// The parameters table: a dialog that rewrites the .function editor's text.
import { post, toast } from "./requests.js";
import { onApply } from "./side-forms.js";
import { editors } from "./workbench.js";

const opener = document.getElementById("open-parameters");
const dialog = document.getElementById("parameters");
const definition = editors.find(({ name }) => name === "definition");

async function ask(fields = {}) {
  const response = await post(opener.dataset.url, { definition: definition.text, ...fields });
  return response ? response.json() : {};
}

function rowOf(element) {
  const field = (name) => element.querySelector(`[name=${name}]`);
  const texts = ["kind", "description", "choices"].map((name) => [name, field(name).value]);
  const original = element.dataset.original ?? null;
  const name = field("name").value === original ? original : field("name").value.trim();
  return { ...Object.fromEntries(texts), original, name, required: field("required").checked };
}

function addRow() {
  const body = dialog.querySelector("tbody");
  body.append(dialog.querySelector("template").content.cloneNode(true));
  body.lastElementChild.querySelector("input").focus();
}

opener.addEventListener("click", async () => {
  const { html, refusal } = await ask();
  if (refusal) toast(refusal, "error");
  if (!html) return;
  dialog.innerHTML = html;
  dialog.showModal();
});

dialog.addEventListener("click", ({ target }) => {
  if (target.closest("[data-add-row]")) addRow();
  if (target.closest("[data-cancel]")) dialog.close();
  if (target.closest("[data-remove-row]")) {
    target.closest("form").dataset.edited = "";
    target.closest("tr").remove();
    dialog.querySelector("[data-add-row]").focus();
  }
});

onApply(dialog, async () => {
  const rows = JSON.stringify([...dialog.querySelectorAll("tbody tr")].map(rowOf));
  const { text, refusal } = await ask({ rows, description: document.getElementById("function-description").value });
  Object.assign(dialog.querySelector("[role=alert]"), { hidden: !refusal, textContent: refusal });
  if (text === undefined) return false;
  definition.text = text;
  dialog.close();
  return true;
});
