// An editing screen: checks its files as they are typed, keeps the draft, saves and runs.
// console/pages/workbench.py is the server's half.
import { CodeEditor } from "./code-editor.js";
import { airCompleter } from "./completion.js";
import { post, toast } from "./requests.js";
import { onRun, requestRun } from "./run-form.js";
import { showTab } from "./tabs.js";

const CHECK_DELAY = 300;
const RETRY_DELAY = 3000;

const root = document.getElementById("workbench");
const dialog = document.getElementById("dialog");
const readOnly = "readOnly" in root.dataset;
const state = JSON.parse(document.getElementById("editor-state").textContent);
// Holds text that the server has not confirmed, through a reload or a new sign-in.
const unsentKey = `unsent:${root.dataset.user}:${location.pathname}`;
const shownPanels = new Map();
let queue = Promise.resolve();
let checkTimer;
let offline = false;

export const editors = [...root.querySelectorAll("textarea[data-file]")].map((textarea) => {
  const completers = textarea.dataset.mode === "python" && [airCompleter(() => state.words)];
  return new CodeEditor(textarea, { readOnly, completers });
});

const editorOf = (file) => editors.find((editor) => editor.file === file);
const files = () => Object.fromEntries(editors.map(({ name, text }) => [name, text]));
const fields = () => ({ ...files(), base_revision: root.dataset.baseRevision });
const isShown = (texts) => editors.every(({ name, text }) => texts[name] === text);

// One write at a time, so that a late check cannot bring back the draft that a save has just dropped.
function inTurn(work) {
  clearTimeout(checkTimer);
  queue = queue.then(work).catch(console.error);
  return queue;
}

async function whileBusy(buttonId, work) {
  const button = document.getElementById(buttonId);
  if (button.ariaBusy === "true") return;
  button.ariaBusy = "true";
  await work().finally(() => (button.ariaBusy = "false"));
}

function showPanels(panels) {
  for (const [name, html] of Object.entries(panels)) {
    if (shownPanels.get(name) === html) continue;
    shownPanels.set(name, html);
    const panel = root.querySelector(`[data-panel="${name}"]`);
    const focused = panel.contains(document.activeElement) && document.activeElement.id;
    panel.innerHTML = html;
    panel.dispatchEvent(new Event("panel-replaced", { bubbles: true }));
    if (focused) document.getElementById(focused)?.focus();
  }
}

function showProblems() {
  for (const editor of editors) editor.showProblems(state.problems.filter(({ file }) => file === editor.file));
}

function showSaveState() {
  const changed = !isShown(state.saved);
  document.getElementById("discard").hidden = !changed;
  document.getElementById("save-state").textContent = changed ? "Unsaved changes" : "";
}

function show(answer, sent) {
  showPanels(answer.panels);
  if (answer.problems) {
    Object.assign(state, { problems: answer.problems, words: answer.words, checked: sent });
    if (isShown(sent)) showProblems();
  }
  if (answer.revision !== undefined) {
    root.dataset.baseRevision = answer.revision;
    state.saved = sent;
  }
  if (answer.show === "dialog") dialog.showModal();
  else if (answer.show) showTab(answer.show);
  if (answer.toast) toast(answer.toast);
  if (answer.refusal) toast(answer.refusal, "error");
  showSaveState();
}

// Posts the files, with `more`, and shows the answer. Says whether there was one.
export async function send(url, more = {}) {
  const sent = { ...fields(), ...more };
  const response = await post(url, sent);
  if (response) show(await response.json(), sent);
  return Boolean(response);
}

// Checking and saving both keep the text on the server.
async function write(url, more) {
  const sent = files();
  offline = !(await send(url, more));
  if (offline) checkSoon(RETRY_DELAY);
  else if (isShown(sent)) sessionStorage.removeItem(unsentKey);
}

function checkSoon(delay) {
  clearTimeout(checkTimer);
  checkTimer = setTimeout(() => inTurn(() => write(root.dataset.check)), delay);
}

function save({ baseRevision } = {}) {
  dialog.close();
  const more = baseRevision ? { base_revision: baseRevision } : {};
  whileBusy("save", () => inTurn(() => write(root.dataset.saveUrl, more)));
}

async function discard() {
  if (!confirm("Discard your unsaved changes?")) return;
  await inTurn(async () => {
    const response = await post(root.dataset.discardUrl, {});
    if (!response) return;
    sessionStorage.removeItem(unsentKey);
    offline = false;
    location.assign(response.headers.get("HX-Redirect"));
  });
}

function fix(index) {
  // A fix's positions hold only for the text that was checked.
  const problem = isShown(state.checked) && state.problems[index];
  if (problem) editorOf(problem.file).applyFix(problem.fix);
}

const CLICKS = {
  goTo: ({ goTo, line, column }) => editorOf(goTo)?.goTo(Number(line), Number(column ?? 1)),
  fix: (data) => fix(data.fix),
  save,
  discard,
  close: () => dialog.close(),
};

root.addEventListener("click", ({ target }) => {
  const data = target.closest("button")?.dataset ?? {};
  for (const [name, act] of Object.entries(CLICKS)) if (name in data) act(data);
});

function onShortcut(event) {
  const act = (event.ctrlKey || event.metaKey) && { s: save, enter: requestRun }[event.key?.toLowerCase()];
  if (!act) return;
  event.preventDefault();
  event.stopPropagation();
  act();
}

function onEdit() {
  sessionStorage.setItem(unsentKey, JSON.stringify(fields()));
  showSaveState();
  checkSoon(CHECK_DELAY);
}

function startEditing() {
  const unsent = JSON.parse(sessionStorage.getItem(unsentKey));
  for (const editor of editors) editor.onChange(onEdit);
  if (unsent && !isShown(unsent)) {
    root.dataset.baseRevision = unsent.base_revision;
    for (const editor of editors) editor.text = unsent[editor.name] ?? editor.text;
  }
  showSaveState();
  onRun((url, more) => whileBusy("run", () => send(url, more)));
  addEventListener("keydown", onShortcut, { capture: true });
  addEventListener("beforeunload", (event) => offline && event.preventDefault());
}

state.checked = files();
showProblems();
if (!readOnly) startEditing();
root.dataset.ready = "";
