// Which services a save of a global is for. console/pages/functions/audience.py is the server's half.

// Posted with a save. `chosen` is blank until this save has asked: till then the rest is only a suggestion.
export const audience = { audience: "", trial: "", chosen: "" };

const dialog = document.getElementById("dialog");
const ticked = () => [...dialog.querySelectorAll("[name=trial]:checked")];
const choice = () => dialog.querySelector("[name=audience]:checked").value;

export function takeAudience() {
  const slugs = ticked().map(({ value }) => value);
  Object.assign(audience, { audience: choice(), trial: slugs.join(" "), chosen: "yes" });
}

export function forgetAudience() {
  Object.assign(audience, { audience: "", trial: "", chosen: "" });
}

function showChoice() {
  const count = ticked().length;
  const isTrial = choice() === "trial";
  const button = document.getElementById("save-for");
  button.disabled = isTrial && count === 0;
  if (!isTrial) button.textContent = "Save for all services";
  else if (count === 0) button.textContent = "Choose a service";
  else button.textContent = `Try on ${count} service${count === 1 ? "" : "s"}`;
  dialog.querySelector("#trial-services").hidden = !isTrial;
}

// A ticked service stays in view, so that nothing is chosen unseen.
function filterServices(words) {
  const rows = [...dialog.querySelectorAll("[data-service]")];
  const matches = (row) => row.dataset.service.toLowerCase().includes(words.trim().toLowerCase());
  for (const row of rows) row.hidden = !matches(row) && !row.querySelector(":checked");
  dialog.querySelector("#no-service").hidden = rows.some(matches);
}

function onChange({ target }) {
  if (!document.getElementById("save-for")) return;
  if (target.type === "search") filterServices(target.value);
  showChoice();
}

dialog.addEventListener("input", onChange);
dialog.addEventListener("panel-replaced", onChange);
