// What every page does: toasts, menus, and failed htmx requests.
import { clearFailure, csrfToken, fadeLater, showFailure } from "./requests.js";

document.querySelectorAll(".toast").forEach(fadeLater);

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.verb === "post") detail.parameters.csrfmiddlewaretoken = csrfToken();
});
document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => showFailure(xhr.status, xhr.responseText));
document.addEventListener("htmx:sendError", () => showFailure(0, ""));
document.addEventListener("htmx:afterSettle", ({ target }) => {
  clearFailure();
  const refusal = target.id === "content" && target.querySelector("[role=alert], .errorlist");
  if (!refusal) return;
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
