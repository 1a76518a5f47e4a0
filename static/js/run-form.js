// The run panel. The JSON text is what runs; the inputs made from the schema write it and follow it.
import { toast } from "./requests.js";

const form = document.getElementById("run-form");
const text = form.elements.arguments;
const raw = document.getElementById("raw-arguments");
const inputs = () => [...form.querySelectorAll("[data-argument]")];
// What was typed outlives the inputs, which are made anew whenever the schema or the variables change.
const typed = new Map();
const keyOf = (input) => input.name || `argument:${input.dataset.argument}`;
const isObject = (value) => value instanceof Object && !Array.isArray(value);

function parsed(json) {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

// Text that should be JSON and is not goes as a string, so that the run says what is wrong with it.
function jsonOf({ value, dataset: { kind, blank } }) {
  if (value === "") return blank;
  return kind === "text" || parsed(value) === undefined ? JSON.stringify(value) : value;
}

function writeText() {
  const filled = inputs().filter(jsonOf);
  const lines = filled.map((input) => `  ${JSON.stringify(input.dataset.argument)}: ${jsonOf(input)}`);
  text.value = lines.length ? `{\n${lines.join(",\n")}\n}` : "{}";
}

function fillInputs() {
  const values = parsed(text.value) ?? {};
  for (const input of inputs()) {
    const value = Object.hasOwn(values, input.dataset.argument) ? values[input.dataset.argument] : null;
    const asIs = input.dataset.kind === "text" && typeof value === "string";
    input.value = value === null ? "" : asIs ? value : JSON.stringify(value);
    typed.set(keyOf(input), input.value);
  }
}

raw.addEventListener("change", () => {
  if (!raw.checked && text.value.trim() && !isObject(parsed(text.value))) {
    raw.checked = true;
    toast("The form can only show a valid JSON object. Mend the text, or empty it.", "error");
    return;
  }
  (raw.checked ? writeText : fillInputs)();
  document.getElementById("argument-inputs").hidden = raw.checked;
  document.getElementById("argument-text").hidden = !raw.checked;
});

form.addEventListener("input", ({ target }) => typed.set(keyOf(target), target.value));
form.addEventListener("panel-replaced", ({ target }) => {
  for (const input of target.querySelectorAll(":is(input, select, textarea):not([data-checked-with])")) {
    if (typed.has(keyOf(input))) input.value = typed.get(keyOf(input));
  }
});

export function onRun(run) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!raw.checked) writeText();
    run(form.dataset.url, Object.fromEntries(new FormData(form)));
  });
}

export function requestRun() {
  form.requestSubmit();
}
