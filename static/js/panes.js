// An editing screen's panes: dividers that resize them, the fold of the bottom one, and the memory of both.
// A divider sizes the pane that follows it, as a percentage of their parent.

const KEY = "panes";
const [LEAST, MOST, STEP] = [12, 80, 4];
// The bottom pane's size once it has a result to show, unless the user has chosen one.
const ROOMY = 42;

const outputs = document.getElementById("outputs");
const folder = document.getElementById("fold");
const stacked = matchMedia("(max-width: 1000px)");

const paneOf = (divider) => divider.nextElementSibling;
const isUpright = (divider) => divider.ariaOrientation === "vertical";
const remembered = () => JSON.parse(localStorage.getItem(KEY)) ?? {};

function remember(name, value) {
  localStorage.setItem(KEY, JSON.stringify({ ...remembered(), [name]: value }));
}

function showSize(divider, size) {
  paneOf(divider).style.setProperty("--size", `${size}%`);
  divider.ariaValueNow = Math.round(size);
}

function showFold(folded) {
  outputs.classList.toggle("folded", folded);
  folder.ariaExpanded = !folded;
}

function fold(folded) {
  showFold(folded);
  remember("folded", folded);
}

function resize(divider, wanted) {
  const size = Math.min(Math.max(wanted, LEAST), MOST);
  if (paneOf(divider) === outputs) fold(false);
  showSize(divider, size);
  remember(paneOf(divider).id, size);
}

function reset(divider) {
  showSize(divider, Number(divider.dataset.size));
  remember(paneOf(divider).id, undefined);
}

// Gives a pane a size for now, unless the user has chosen one.
export function suggestSize(pane, size) {
  if (!remembered()[pane.id]) showSize(pane.previousElementSibling, Math.min(size, MOST));
}

function sizeAt(divider, { clientX, clientY }) {
  const whole = divider.parentElement.getBoundingClientRect();
  if (isUpright(divider)) return (100 * (whole.right - clientX)) / whole.width;
  return (100 * (whole.bottom - clientY)) / whole.height;
}

function drag(divider, event) {
  if (!divider.hasPointerCapture(event.pointerId)) return;
  const size = sizeAt(divider, event);
  if (paneOf(divider) === outputs && size < LEAST / 2) fold(true);
  else resize(divider, size);
}

function press(divider, event) {
  const size = Number(divider.ariaValueNow);
  const [grow, shrink] = isUpright(divider) ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"];
  const wanted = { [grow]: size + STEP, [shrink]: size - STEP, Home: LEAST, End: MOST }[event.key];
  if (event.key === "Enter") reset(divider);
  if (wanted === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  resize(divider, wanted);
}

function bringIntoView() {
  if (stacked.matches) {
    outputs.style.scrollMarginTop = `${document.querySelector(".workbench-head").offsetHeight}px`;
    outputs.scrollIntoView();
    return;
  }
  const panel = outputs.querySelector("[role=tabpanel]:not([hidden])");
  const isCramped = panel.scrollHeight > panel.clientHeight;
  if (isCramped) suggestSize(outputs, ROOMY);
}

for (const divider of document.querySelectorAll(".divider")) {
  Object.assign(divider, { ariaValueMin: LEAST, ariaValueMax: MOST });
  showSize(divider, remembered()[paneOf(divider).id] ?? Number(divider.dataset.size));
  divider.addEventListener("pointerdown", ({ pointerId }) => divider.setPointerCapture(pointerId));
  divider.addEventListener("pointermove", (event) => drag(divider, event));
  divider.addEventListener("keydown", (event) => press(divider, event));
  divider.addEventListener("dblclick", () => reset(divider));
}

showFold(Boolean(remembered().folded));
folder.addEventListener("click", () => fold(!outputs.classList.contains("folded")));
outputs.addEventListener("tab-chosen", () => fold(false));
outputs.addEventListener("tab-shown", () => {
  // Not remembered: who keeps the pane folded finds it folded in the next function.
  showFold(false);
  bringIntoView();
});
