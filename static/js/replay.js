// Replaying recent calls against the editor's text. console/pages/functions/replays.py is the server's half.
// There is one replay at a time. The Replay tab and the question before a save both show it.
import { post, readLines, textReader } from "./requests.js";
import { showTab } from "./tabs.js";

// How long a save waits for a replay that has found nothing wrong.
const PATIENCE = 8000;
const UNFINISHED = "Not all of its recent calls were replayed first.";

const root = document.getElementById("workbench");
const dialog = document.getElementById("dialog");
const saveProgress = document.getElementById("save-progress");
const stacked = matchMedia("(max-width: 1000px)");
let current = null;

const views = () => [...root.querySelectorAll("[data-replay]")];

function stateText({ isRunning, line, fields, isShown }) {
  if (isRunning && !line.total) return "Replaying recent calls…";
  if (isRunning && line.failing) return `Replayed ${line.done} of ${line.total} calls. So far, ${line.failing} would now fail.`;
  if (isRunning) return `Replayed ${line.done} of ${line.total} calls…`;
  if (line.done && !isShown(fields)) return "The text has changed since this replay.";
  return "";
}

function showState(view) {
  const { isRunning, line } = current;
  const state = view.querySelector("[role=status]");
  const text = stateText(current);
  if (state.textContent !== text) state.textContent = text;
  view.classList.toggle("stale", !isRunning && Boolean(text));
  const progress = view.querySelector("progress");
  progress.hidden = !isRunning;
  if (line.total) Object.assign(progress, { max: line.total, value: line.done });
  else progress.removeAttribute("value");
}

function showButtons(view) {
  const [stop, again] = view.querySelectorAll(".replay-state > button");
  const [shown, gone] = current.isRunning ? [stop, again] : [again, stop];
  const hadFocus = document.activeElement === gone;
  [shown.hidden, gone.hidden] = [false, true];
  if (hadFocus) shown.focus();
}

function showResult(view) {
  const { isRunning, line, refusal } = current;
  const result = view.querySelector("[data-result]");
  result.innerHTML = isRunning ? "" : (line.html ?? "");
  if (isRunning) return;
  const message = refusal ?? (line.html ? "" : "Stopped before any call was replayed.");
  if (message) result.prepend(Object.assign(document.createElement("p"), { className: "warning-text", textContent: message }));
}

// The schema's warning and the replay may both tell of rejected arguments. The one that knows of more calls stays.
function showRejectionsOnce() {
  const warning = dialog.querySelector("[data-rejected]");
  if (!warning) return;
  const groups = [...dialog.querySelectorAll("[data-rejects]")];
  const replayed = groups.reduce((sum, group) => sum + Number(group.dataset.rejects), 0);
  warning.hidden = replayed >= Number(warning.dataset.rejected);
  for (const group of groups) group.hidden = !warning.hidden;
}

// The editor may have been opened before the function's first call, and so without the button and the tab.
function offerReplay() {
  for (const control of root.querySelectorAll("#replay-calls, #replay-tab")) control.hidden = false;
}

export function showReplay() {
  if (current.line.total) offerReplay();
  for (const view of views()) {
    showState(view);
    showButtons(view);
    showResult(view);
  }
  showRejectionsOnce();
  if (current.line.failing) dialog.querySelector("[data-confirm]")?.replaceChildren("Save anyway");
  dialog.toggleAttribute("data-failing", Boolean(current.line.failing));
}

export function markReplayStale() {
  if (current) views().forEach(showState);
}

async function follow(mine, onProgress) {
  const { signal } = mine.stopper;
  const response = await post(root.dataset.replayUrl, mine.fields, signal);
  if (!response) throw new Error("refused");
  await readLines(textReader(response), (text) => {
    const line = JSON.parse(text);
    if (line.refusal) mine.refusal = line.refusal;
    else mine.line = line;
    if (mine !== current) return;
    views().forEach(showState);
    onProgress?.(mine.line);
  });
}

// Replays `fields`, which are the files and any chosen services. `isShown` says whether the editor still has them.
export async function replay(fields, isShown, onProgress) {
  current?.stopper.abort();
  const { code, definition = "", audience = "", trial = "" } = fields;
  const mine = { fields: { code, definition, audience, trial }, isShown, line: {}, isRunning: true, stopper: new AbortController() };
  current = mine;
  showReplay();
  try {
    await follow(mine, onProgress);
  } catch {
    if (!mine.stopper.signal.aborted) mine.refusal = "The replay could not be finished.";
  }
  mine.isRunning = false;
  if (mine === current) showReplay();
  return mine;
}

// `verdict` tells a save that is waiting for the replay what to do: "save" or "cancel".
export function stopReplay(verdict) {
  if (!current?.isRunning) return;
  current.verdict = verdict;
  current.stopper.abort();
}

// Gives the verdict "ask" as soon as a call would newly fail, and the replay goes on in the question.
// A replay that is slow or refused gives "save". `news` is for the message that says it was saved.
export function replayBeforeSave(fields, isShown) {
  const { promise, resolve } = Promise.withResolvers();
  const timer = setTimeout(() => stopReplay("save"), PATIENCE);
  const onProgress = ({ failing }) => {
    showState(saveProgress);
    if (failing) resolve({ verdict: "ask" });
  };
  replay(fields, isShown, onProgress).then(({ verdict = "save", line }) => {
    resolve({ verdict, news: line.is_finished ? line.news : UNFINISHED });
  });
  showState(saveProgress);
  saveProgress.hidden = false;
  return promise.finally(() => {
    clearTimeout(timer);
    saveProgress.hidden = true;
  });
}

// A difference is fetched when it is opened, so that 200 of them make a small page.
async function openDifference(row) {
  const body = row.querySelector("[data-difference]");
  if (body.ariaBusy) return;
  body.ariaBusy = "true";
  body.textContent = "Replaying this call…";
  const response = await post(row.dataset.url, current.fields);
  body.ariaBusy = response ? "false" : null;
  if (response) body.innerHTML = await response.text();
  else body.textContent = "This could not be shown. Close it and open it again.";
  // Showing the tab again lets a cramped pane grow. On a narrow screen it would scroll away instead.
  if (row.closest("#replay:not([hidden])") && !stacked.matches) showTab("replay");
}

function onToggle({ target }) {
  if (!target.open || !target.closest("[data-replay]")) return;
  if (target.dataset.url) openDifference(target);
  else target.querySelector("details[data-url]")?.setAttribute("open", "");
}

root.addEventListener("toggle", onToggle, { capture: true });
dialog.addEventListener("close", () => dialog.open || dialog.removeAttribute("data-failing"));
