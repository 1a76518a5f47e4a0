// The prompt field of an agent or a step: it offers prompts' names, and keeps the preview up with the typing.
import { PromptSuggestions } from "./prompt-suggestions.js";
import { post } from "./requests.js";

const PAUSE_MS = 300;
let timer;
let latestRequest = 0;

const currentField = () => document.querySelector(".prompt-field");
const currentNames = () => [...document.querySelectorAll("#prompt-names option")].map(({ value }) => value);

async function refreshPreview() {
  const box = currentField();
  const request = ++latestRequest;
  const { prompt, time_zone } = box.closest("form").elements;
  const response = await post(box.dataset.previewUrl, { prompt: prompt.value, time_zone: time_zone?.value ?? "" });
  const html = await response?.text();
  if (html === undefined || request !== latestRequest) return;
  const answer = new DOMParser().parseFromString(html, "text/html");
  // The first include is the moment when the instructions stop being what was typed.
  if (answer.querySelector(".prompt-includes") && !box.querySelector(".prompt-includes")) box.querySelector("details").open = true;
  for (const part of answer.querySelectorAll("[data-refreshed]")) {
    const shown = box.querySelector(`#${part.id}`);
    // A screen reader would read an unchanged warning out again, and a link would lose the focus.
    if (shown.innerHTML !== part.innerHTML) shown.replaceChildren(...part.childNodes);
  }
}

function refreshSoon() {
  clearTimeout(timer);
  timer = setTimeout(refreshPreview, PAUSE_MS);
}

function setUp() {
  const box = currentField();
  new PromptSuggestions(box, currentNames);
  const { prompt, time_zone } = box.closest("form").elements;
  prompt.addEventListener("input", refreshSoon);
  time_zone?.addEventListener("change", refreshSoon);
  // After Back or a reload, the browser may have put typed text back.
  if (prompt.value !== prompt.defaultValue) refreshSoon();
}

setUp();
// A refused form comes back as a new one.
document.addEventListener("htmx:afterSwap", setUp);
// A prompt may have been made or changed in another tab.
addEventListener("focus", refreshSoon);
