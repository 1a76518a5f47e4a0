// The list of converted functions: its filter, ticking many at once, and the count.
import { toast } from "./requests.js";

// Looked up each time, since every answer replaces the form.
const byId = (id) => document.getElementById(id);
const rows = () => [...document.querySelectorAll(".convert-choice")];
// In capitals, ß is SS and both forms of σ are one.
const folded = (text) => text.normalize("NFC").toUpperCase();

function count() {
  const ticked = [...document.querySelectorAll("[name=take]:checked")];
  const existing = ticked.filter((box) => box.dataset.effect !== "adds").length;
  const warning = existing ? `, ${existing} in place of ${existing === 1 ? "an existing function" : "existing functions"}` : "";
  const hidden = ticked.filter((box) => box.closest("[hidden]")).length;
  const unseen = hidden ? ` The filter hides ${hidden} of those.` : "";
  byId("ticked").textContent = `${ticked.length} of ${rows().length} ticked${warning}.${unseen}`;
}

function filter(query) {
  const words = folded(query).split(/\s+/);
  for (const row of rows()) {
    const text = folded(row.querySelector("label").textContent);
    row.hidden = !words.every((word) => text.includes(word));
  }
  byId("no-match").hidden = rows().some((row) => !row.hidden);
  count();
}

document.addEventListener("input", ({ target }) => {
  if (target.id === "filter") filter(target.value);
  if (target.name === "take") count();
});

document.addEventListener("keydown", (event) => {
  // It would submit the form, which the user has not finished.
  if (event.key === "Enter" && event.target.matches("#choices input")) event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  const tick = target.closest("[data-tick]")?.dataset.tick;
  if (!tick) return;
  for (const box of document.querySelectorAll(".convert-choice:not([hidden]) [name=take]:enabled")) box.checked = tick === "all";
  count();
});

document.addEventListener("htmx:beforeRequest", (event) => {
  const form = event.target;
  // A form sends each line break as two characters.
  const size = new Blob([form.elements.text.value.replaceAll("\n", "\r\n")]).size;
  if (size <= Number(form.dataset.mostPasted)) return;
  event.preventDefault();
  toast("This text is too long to paste. Clear it, and choose its file instead.", "error");
});

document.addEventListener("htmx:afterSettle", () => {
  if (!byId("choices")) return;
  count();
  if (!document.querySelector("[role=alert]")) byId("found").focus();
});
