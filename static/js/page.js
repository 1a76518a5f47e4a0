// What every page does: the time zone, toasts, menus, failed htmx requests, and the care of unsaved forms.
import { clearFailure, csrfToken, fadeLater, showFailure } from "./requests.js";
import "./unsaved.js";

tellTimeZone();

// The server shows times in the zone that this cookie names.
function tellTimeZone() {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const cookie = `airscript_zone=${encodeURIComponent(timeZone)}`;
  const isTold = () => document.cookie.split("; ").includes(cookie);
  const wasTold = isTold();
  document.cookie = `${cookie}; path=/; max-age=31536000; samesite=lax`;
  // At most once, also if cookies are refused or the server does not know the zone.
  if (wasTold || !isTold()) return;
  // Only a page that answers a GET has the attribute, and loading it again would drop a toast.
  const shownIn = document.body.dataset.timeZone;
  const hasTimes = document.querySelector("time, [type=datetime-local]");
  if (shownIn && shownIn !== timeZone && hasTimes && !document.querySelector(".toast")) location.reload();
}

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
