// The list of converted functions: its filter, ticking many at once, and the count.

// Looked up each time, since every answer replaces the form.
const byId = (id) => document.getElementById(id);
const rows = () => [...document.querySelectorAll(".convert-choice")];
// In capitals, ß is SS and both forms of σ are one.
const folded = (text) => text.normalize("NFC").toUpperCase();

function count() {
  const ticked = [...document.querySelectorAll("[name=take]:checked")];
  const existing = ticked.filter((box) => box.dataset.effect !== "adds").length;
  const warning = existing ? `, ${existing} in place of ${existing === 1 ? "an existing function" : "existing functions"}` : "";
  byId("ticked").textContent = `${ticked.length} of ${rows().length} ticked${warning}.`;
}

function filter(query) {
  const words = folded(query).split(/\s+/);
  for (const row of rows()) {
    const text = folded(row.querySelector("label").textContent);
    row.hidden = !words.every((word) => text.includes(word));
  }
  byId("no-match").hidden = rows().some((row) => !row.hidden);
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

document.addEventListener("htmx:afterSettle", () => {
  if (!byId("choices")) return;
  count();
  if (!document.querySelector("[role=alert]")) byId("found").focus();
});
