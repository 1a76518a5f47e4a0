// The editor's Runs tab: keeps the list fresh, and loads a run's arguments into Try it, with a way back.
import { loadArguments, typedArguments } from "./run-form.js";

const panel = document.getElementById("recent-runs");
const form = document.getElementById("run-form");
const notice = document.getElementById("loaded-notice")?.content.firstElementChild;
// What the form held before the first of several loads in a row.
let undo = null;
let newestRequest = 0;
let shownHtml = null;

// A list that cannot be refreshed stays as it is.
export async function refreshRuns() {
  if (!panel) return;
  const request = ++newestRequest;
  const response = await fetch(panel.dataset.url, { headers: { "HX-Request": "true" } }).catch(() => null);
  const html = response?.ok && !response.redirected && (await response.text());
  // Replacing the list with its like could swallow a click that is under way.
  if (!html || request !== newestRequest || html === shownHtml) return;
  shownHtml = html;
  const focused = panel.contains(document.activeElement) && document.activeElement.id;
  panel.innerHTML = html;
  if (focused) document.getElementById(focused)?.focus();
}

function setCaller(caller) {
  if (form.elements.caller) form.elements.caller.value = caller;
}

function load({ load: text, caller, masked }) {
  if (!undo || undo.isEdited) undo = { typed: typedArguments(), caller: form.elements.caller?.value };
  const fits = loadArguments({ text });
  setCaller(caller);
  const sentences = [caller ? `Loaded the run’s arguments, and its caller ${caller}.` : "Loaded the run’s arguments."];
  if (!fits) sentences.push("They do not fit the form, so they are shown as JSON.");
  if (masked !== undefined) sentences.push("The log hides a secret among them: replace each [redacted …] before you run.");
  notice.classList.toggle("warning", sentences.length > 1);
  form.prepend(notice);
  notice.querySelector("p").textContent = sentences.join(" ");
  notice.scrollIntoView({ block: "nearest" });
}

function forgetLoad() {
  undo = null;
  notice.remove();
}

function undoLoad() {
  loadArguments(undo.typed);
  setCaller(undo.caller);
  forgetLoad();
  form.querySelector(".stack:not([hidden]) > .field > [data-argument], #argument-text:not([hidden]) > textarea")?.focus();
}

function start() {
  document.getElementById("recent-runs-tab").addEventListener("tab-chosen", refreshRuns);
  panel.addEventListener("click", ({ target }) => "load" in target.dataset && load(target.dataset));
  notice.querySelector("button").addEventListener("click", undoLoad);
  form.addEventListener("input", () => undo && (undo.isEdited = true));
  form.addEventListener("submit", forgetLoad);
}

// Only a function's editor has the tab, and not on the platform.
if (panel) start();
