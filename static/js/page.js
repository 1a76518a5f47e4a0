// What every page does: toasts, menus, failed htmx requests, and the care of unsaved forms.
import { clearFailure, csrfToken, fadeLater, showFailure } from "./requests.js";
import "./unsaved.js";

document.querySelectorAll(".toast").forEach(fadeLater);
// On a phone, a strip of tabs scrolls sideways.
for (const current of document.querySelectorAll("nav > [aria-current]")) {
  const strip = current.parentElement;
  strip.scrollLeft = current.getBoundingClientRect().left - strip.getBoundingClientRect().left - strip.clientWidth / 3;
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.verb === "post") detail.parameters.csrfmiddlewaretoken = csrfToken();
});
document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => showFailure(xhr.status, xhr.responseText));
document.addEventListener("htmx:sendError", () => showFailure(0, ""));
document.addEventListener("htmx:afterSettle", ({ target }) => {
  clearFailure();
  const refusal = target.id === "content" && target.querySelector("[role=alert], .errorlist");
  if (!refusal) return target.querySelector("[data-reveal]")?.scrollIntoView();
  // An earlier "Saved" would contradict it.
  document.getElementById("toasts").replaceChildren();
  refusal.scrollIntoView({ block: "center" });
});

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
});
document.addEventListener("keydown", ({ key }) => {
  const menu = key === "Escape" && document.querySelector(".menu[open]");
  if (!menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});
