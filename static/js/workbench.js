// An editing screen: checks its files as they are typed, keeps the draft, saves and runs.
// console/pages/workbench.py is the server's half.
import { audience, forgetAudience, takeAudience } from "./audience.js";
import { CodeEditor } from "./code-editor.js";
import { airCompleter, moduleCompleter } from "./completion.js";
import { adoptUnsent, forgetUnsent, goesToOwnDraft, hasUnsent, holdUnsent, identity, sendWhileLeaving } from "./drafts.js";
import { promptCompleter } from "./prompt-names.js";
import { refreshRuns } from "./recent-runs.js";
import { markReplayStale, replay, replayBeforeSave, showReplay, stopReplay } from "./replay.js";
import { post, readLines, textReader, toast } from "./requests.js";
import { onRun } from "./run-form.js";
import { showTab } from "./tabs.js";

const CHECK_DELAY = 300;
const RETRY_DELAY = 3000;

const root = document.getElementById("workbench");
const dialog = document.getElementById("dialog");
const note = document.getElementById("note");
const readOnly = "readOnly" in root.dataset;
const state = JSON.parse(document.getElementById("editor-state").textContent);
const shownPanels = new Map();
let queue = Promise.resolve();
let checkTimer;
let offline = false;
// The save that is under way, if any.
let saving = null;
// Whether this save's replay has begun, so that its later questions show it and do not start another.
let hasReplayed = false;

const COMPLETERS = {
  python: [airCompleter(() => state.words), moduleCompleter],
  markdown: [promptCompleter(() => state.words.prompts)],
};

export const editors = [...root.querySelectorAll("textarea[data-file]")].map((textarea) => {
  const completers = COMPLETERS[textarea.dataset.mode] ?? false;
  return new CodeEditor(textarea, { readOnly, completers });
});

const editorOf = (file) => editors.find((editor) => editor.file === file);
const files = () => Object.fromEntries(editors.map(({ name, text }) => [name, text]));
// Inputs that a check's panels depend on.
const choices = () => Object.fromEntries([...root.querySelectorAll("[data-checked-with]")].map(({ name, value }) => [name, value]));
const isShown = (texts) => editors.every(({ name, text }) => texts[name] === text);
// Tests take no part in a replay, so keeping one does not make it stale.
const isCodeShown = (texts) => editors.every(({ name, text }) => name === "tests" || texts[name] === text);

// One write at a time, so that a late check cannot bring back the draft that a save has just dropped.
function inTurn(work) {
  clearTimeout(checkTimer);
  queue = queue.then(work).catch(console.error);
  return queue;
}

async function whileBusy(button, work) {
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
  const changed = !isShown(state.saved) || Boolean(identity.merged);
  document.getElementById("discard").hidden = note.hidden = !changed;
  document.getElementById("draft-notice")?.toggleAttribute("hidden", !changed);
  document.getElementById("save-state").textContent = changed ? "Unsaved changes" : "";
}

// Not over anything that was typed while the answer was on its way.
function replaceFiles(texts, sent) {
  const targets = editors.filter(({ name }) => name in texts);
  if (targets.some(({ name, text }) => text !== sent[name])) {
    toast("The text changed meanwhile, so nothing was added. Try again.", "error");
    return false;
  }
  for (const editor of targets) editor.change(texts[editor.name]);
  return true;
}

function showDialog() {
  // An earlier "Saved" would contradict it.
  document.getElementById("toasts").replaceChildren();
  dialog.showModal();
  dialog.querySelector("textarea.value")?.focus();
}

function show(answer, sent) {
  if (answer.files && !replaceFiles(answer.files, sent)) return;
  showPanels(answer.panels);
  if (answer.problems) {
    Object.assign(state, { problems: answer.problems, words: answer.words, checked: sent });
    if (isShown(sent)) showProblems();
  }
  if (answer.revision !== undefined) {
    Object.assign(identity, { subject: answer.subject, base_revision: answer.revision, merged: "" });
    state.saved = sent;
    note.value = "";
    forgetAudience();
    // It may hold a secret.
    showPanels({ dialog: "" });
  }
  if (answer.show === "dialog") showDialog();
  else if (answer.show) showTab(answer.show);
  if (answer.toast) toast(answer.toast);
  if (answer.refusal) toast(answer.refusal, "error");
  showSaveState();
}

// Posts the files, with `more`, and shows the answer and gives it, if there was one.
export async function send(url, more = {}) {
  const sent = { ...identity, ...files(), ...choices(), ...more };
  const response = await post(url, sent);
  if (!response) return undefined;
  const destination = response.headers.get("HX-Redirect");
  if (destination) {
    leaveFor(destination);
    return {};
  }
  if (response.headers.get("Content-Type") === "application/x-ndjson") return showEach(response, sent);
  const answer = await response.json();
  show(answer, sent);
  return answer;
}

// A run that goes on in the background answers several times: see console/pages/functions/try_it.py.
async function showEach(response, sent) {
  const lost = () => toast("The connection was lost, which stops the run. Check what it had sent.", "error");
  await readLines(textReader(response), (line) => show(JSON.parse(line), sent)).catch(lost);
  return {};
}

// Checking and saving both keep the text on the server.
async function write(url, more) {
  const sent = { ...files(), ...more };
  const answer = await send(url, more);
  offline = !answer;
  if (offline) checkSoon(RETRY_DELAY);
  else if (isShown(sent)) forgetUnsent();
  else holdUnsent(files());
  return answer;
}

// The next page may ask about the draft, so the last keystrokes go first.
async function leaveFor(address) {
  await inTurn(async () => hasUnsent() && write(root.dataset.check));
  location.assign(address);
}

async function onLinkClick(event) {
  const link = event.target.closest("a[href]:not([target], [href^='#'])");
  const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey;
  if (!link || opensElsewhere || event.defaultPrevented || !(saving || hasUnsent())) return;
  event.preventDefault();
  if (saving) {
    await saving;
    // The save has a question, which leaving would hide.
    if (dialog.open) return;
  }
  leaveFor(link.href);
}

function onUnload(event) {
  // Nothing is saved until the replay has ended.
  if (root.querySelector("#save-progress:not([hidden])")) event.preventDefault();
  if (hasUnsent() && (offline || !sendWhileLeaving(files()))) event.preventDefault();
}

function checkSoon(delay) {
  clearTimeout(checkTimer);
  checkTimer = setTimeout(() => inTurn(() => write(root.dataset.check)), delay);
}

// A save starts here, and comes back with the answer to each question: see console/pages/functions/editor_save.py.
async function save({ over = "", confirm = "", chosen, choose } = {}) {
  if (saving) return;
  if (chosen !== undefined) takeAudience();
  if (choose) audience.audience = choose;
  const isNew = !over && !confirm && chosen === undefined;
  if (isNew || choose) audience.chosen = "";
  if (!confirm) hasReplayed = false;
  // The values that the question asks for count only with its own button. They wait in the closed dialog till then.
  const asked = confirm ? [...dialog.querySelectorAll("[name^=needed]")] : [];
  const values = Object.fromEntries(asked.map(({ name, value }) => [name, value]));
  dialog.close();
  const fields = { ...files(), ...audience, ...values, note: note.value, confirm, over };
  saving = whileBusy(document.getElementById("save"), () => saveAfterReplay(fields));
  await saving.finally(() => (saving = null));
  // The save took a waiting check's turn, and may have answered with a question alone.
  if (!offline && !isShown(state.checked)) checkSoon(0);
}

// `fields` hold the text as it was when Save was pressed, since the user may type on during the replay.
async function saveAfterReplay(fields) {
  const post = (more) => inTurn(() => write(root.dataset.saveUrl, { ...fields, ...more }));
  let answer = await post({ can_replay: "yes" });
  if (answer?.replay_first) {
    hasReplayed = true;
    const { verdict, news } = await replayBeforeSave(fields, isCodeShown);
    if (verdict === "cancel") return toast("Not saved. Your text is kept as your draft.", "warning");
    if (verdict === "ask") return showDialog();
    answer = await post();
    if (answer?.revision && news) toast(`${answer.toast} ${news}`);
  }
  if (dialog.open) replayInQuestion(fields);
}

function replayInQuestion(fields) {
  if (!dialog.querySelector("[data-replay]")) return;
  if (hasReplayed) showReplay();
  else replay(fields, isCodeShown);
  hasReplayed = true;
}

// In a question, it replays for the services that the save is for.
function startReplay(_, button) {
  if (saving) return;
  if (dialog.contains(button)) return replay({ ...files(), ...audience }, isCodeShown);
  showTab("replay");
  replay(files(), isCodeShown).then(() => document.getElementById("replay").hidden || showTab("replay"));
}

async function discard() {
  if (!confirm("Discard your unsaved changes?")) return;
  stopReplay("cancel");
  await inTurn(async () => {
    const response = await post(root.dataset.discardUrl, identity);
    if (!response) return;
    forgetUnsent();
    location.replace(response.headers.get("HX-Redirect"));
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
  startReplay,
  stopReplay: (data) => stopReplay(data.stopReplay),
  close: () => dialog.close(),
  show: (data) => showTab(data.show),
  send: ({ send: url, value = "" }, button) => whileBusy(button, () => send(url, { value })),
};

root.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  for (const [name, act] of Object.entries(CLICKS)) if (button && name in button.dataset) act(button.dataset, button);
});

// With every value filled in, there is nothing left to save in spite of.
dialog.addEventListener("input", () => {
  const button = dialog.querySelector("[data-only-values]");
  const isFilledIn = [...dialog.querySelectorAll("textarea.value")].every(({ value }) => value.trim());
  if (button) button.textContent = isFilledIn && !("failing" in dialog.dataset) ? "Save" : "Save anyway";
});

function onShortcut(event) {
  const run = () => document.getElementById("run")?.click();
  const act = (event.ctrlKey || event.metaKey) && { s: save, enter: run }[event.key?.toLowerCase()];
  // Any other open dialog holds edits of its own, and answers the keys itself.
  if (!act || document.querySelector("dialog[open]:not(#dialog)")) return;
  event.preventDefault();
  event.stopPropagation();
  act();
}

function markTestsStale() {
  const line = document.getElementById("tests-state");
  if (!line) return;
  Object.assign(line, { className: "warning-text", textContent: "The text has changed since these ran." });
  shownPanels.delete("tests");
}

function onEdit() {
  markTestsStale();
  markReplayStale();
  holdUnsent(files());
  showSaveState();
  checkSoon(CHECK_DELAY);
}

function startEditing(unsent) {
  for (const editor of editors) editor.onChange(onEdit);
  if (unsent) {
    for (const editor of editors) editor.text = unsent[editor.name];
    checkSoon(0);
  }
  showSaveState();
  onRun((url, more) => whileBusy(document.getElementById("run"), () => send(url, { ...more, can_stream: "yes" })).then(refreshRuns));
  root.addEventListener("change", ({ target }) => "checkedWith" in target.dataset && checkSoon(0));
  note.addEventListener("keydown", ({ key }) => key === "Enter" && save());
  addEventListener("keydown", onShortcut, { capture: true });
  document.addEventListener("click", onLinkClick);
  addEventListener("beforeunload", onUnload);
}

function start() {
  const unsent = readOnly ? null : adoptUnsent();
  if (!unsent && goesToOwnDraft()) return;
  state.checked = files();
  showProblems();
  if (!readOnly) startEditing(unsent);
  if (location.hash === "#tests") editors.find(({ name }) => name === "tests")?.showEnd();
  const line = /^#line-(\d+)$/.exec(location.hash)?.[1];
  if (line) editors[0].goTo(Number(line));
  root.dataset.ready = "";
}

start();
