// The run panel. The JSON text is what runs; the inputs made from the schema write it and follow it.
// Each function has its own arguments, and those of its last run are remembered in the browser.
import { argumentsIn, shownIn, textOf } from "./argument-inputs.js";
import { csrfToken, toast } from "./requests.js";

const form = document.getElementById("run-form");
const text = form?.elements.arguments;
const raw = document.getElementById("raw-arguments");
const inputs = () => [...form.querySelectorAll("[data-argument]")];
const inputOf = (name) => inputs().find(({ dataset }) => dataset.argument === name);
// What was typed outlives the fields, which are made anew whenever the schema or the variables change.
const typedVariables = new Map();
const states = new Map();

function currentKey() {
  const chosen = form.querySelector("[data-chooses-function]")?.value ?? "";
  return `arguments:${form.dataset.memory}${chosen}`;
}

// The current function's mode and JSON text, and what was typed into its inputs since that text.
function state() {
  const key = currentKey();
  if (!states.has(key)) {
    const remembered = JSON.parse(localStorage.getItem(key));
    states.set(key, { isRaw: false, text: "{}", ...remembered, typed: new Map() });
  }
  return states.get(key);
}

function setValue(field, value) {
  // Setting the same text again would move the caret.
  if (field.value !== value) field.value = value;
}

function show() {
  const current = state();
  const values = argumentsIn(current.text);
  for (const input of inputs()) {
    const name = input.dataset.argument;
    setValue(input, current.typed.get(name) ?? shownIn(input, values?.get(name)) ?? "");
  }
  for (const input of form.querySelectorAll("[name^='variable:']")) setValue(input, typedVariables.get(input.name) ?? "");
  setValue(text, current.text);
  raw.checked = current.isRaw;
  document.getElementById("argument-inputs").hidden = current.isRaw;
  document.getElementById("argument-text").hidden = !current.isRaw;
}

// Why the inputs would lose some of the JSON text, if they would.
function obstacle() {
  const values = argumentsIn(text.value);
  if (!values) return "The form can only show a valid JSON object. Mend the text, or empty it.";
  for (const [name, value] of values) {
    if (!inputOf(name)) return `The form has no field for ${name}. Remove it, or stay with Raw JSON.`;
    if (shownIn(inputOf(name), value) === undefined) return `The form has no such choice for ${name}. Change it, or stay with Raw JSON.`;
  }
  return null;
}

function switchMode() {
  const refusal = !raw.checked && obstacle();
  if (refusal) toast(refusal, "error");
  else if (raw.checked) Object.assign(state(), { isRaw: true, text: textOf(inputs()) });
  else Object.assign(state(), { isRaw: false, typed: new Map() });
  show();
}

// The server leaves out what must not be stored, since only it knows the secrets. The run reports any failure.
async function remember(fields) {
  const [key, isRaw] = [currentKey(), raw.checked];
  const request = { method: "POST", headers: { "HX-Request": "true", "X-CSRFToken": csrfToken() }, body: new URLSearchParams(fields) };
  const response = await fetch(form.dataset.rememberUrl, request).catch(() => null);
  const kept = response?.ok && (await response.json()).arguments;
  if (kept) localStorage.setItem(key, JSON.stringify({ isRaw, text: kept }));
}

function start() {
  raw.addEventListener("change", switchMode);
  form.addEventListener("panel-replaced", show);
  form.addEventListener("change", ({ target }) => "choosesFunction" in target.dataset && show());
  form.addEventListener("input", ({ target }) => {
    if (target === text) state().text = text.value;
    if ("argument" in target.dataset) state().typed.set(target.dataset.argument, target.value);
    if (target.name.startsWith("variable:")) typedVariables.set(target.name, target.value);
  });
  // A text argument may have several lines, so Shift+Enter starts one.
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.target.dataset.kind !== "text") return;
    event.preventDefault();
    form.requestSubmit();
  });
  show();
}

// Whether the inputs would send each argument of the JSON text just as it is.
function inputsAreExact() {
  if (obstacle()) return false;
  const sent = argumentsIn(textOf(inputs()));
  return [...argumentsIn(text.value)].every(([name, value]) => JSON.stringify(sent.get(name)) === JSON.stringify(value));
}

// The form as it stands, which `loadArguments` can put back.
export function typedArguments() {
  return { ...state(), typed: new Map(state().typed) };
}

// Replaces the arguments, and says whether the inputs can show them. If not, the JSON text does.
export function loadArguments({ text: json, isRaw, typed = new Map() }) {
  Object.assign(state(), { text: json, typed });
  show();
  const fits = inputsAreExact();
  state().isRaw = isRaw ?? !fits;
  show();
  return fits;
}

export function onRun(run) {
  form?.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!raw.checked) text.value = textOf(inputs());
    const fields = Object.fromEntries(new FormData(form, event.submitter));
    remember(fields);
    run(form.dataset.url, fields);
  });
}

// A library's editor has no run panel.
if (form) start();
