// The playground: sends messages and calls, and shows what the server streams back.
import { post, readLines, showFailure, textReader } from "./requests.js";
import { onRun } from "./run-form.js";

const byId = (id) => document.getElementById(id);
const [root, say, byHand, stop] = ["playground", "say", "run-form", "stop"].map(byId);
const message = say.elements.text;
// On a narrow screen the calls lie below the form, out of sight.
const stacked = matchMedia("(max-width: 1000px)");
let busy = false;

function elementsOf(html) {
  return [...Object.assign(document.createElement("template"), { innerHTML: html }).content.children];
}

function showTrace(trace) {
  if (!trace) return;
  trace.open = true;
  trace.closest(".pane-body").scrollTop = trace.offsetTop;
}

function place(element) {
  const old = byId(element.id);
  if (old) old.replaceWith(element);
  else byId(element.dataset.into).append(element);
  if (element.matches(".trace")) showTrace(element);
}

// Makes the controls match the state, and shows the chat's end.
function settle({ asking = false } = {}) {
  const ended = "ended" in byId("chat-state").dataset;
  message.disabled = ended;
  for (const button of root.querySelectorAll("[data-sends]")) button.ariaDisabled = busy || ended;
  byId("waiting").hidden = !asking || Boolean(root.querySelector(".running"));
  byId("chat-scroll").scrollTop = byId("chat-scroll").scrollHeight;
}

// The server stores the same notice, but the stream that would bring it is closed.
function showStopNotice() {
  const notice = byId("stop-notice").content.firstElementChild.cloneNode(true);
  notice.removeAttribute("id");
  byId("chat-log").append(notice);
}

async function follow(response, { asking, onAccepted }) {
  const reader = textReader(response);
  let stopped = false;
  stop.onclick = () => {
    stopped = true;
    reader.cancel();
  };
  stop.hidden = false;
  onAccepted?.();
  try {
    await readLines(reader, (line) => {
      const { html } = JSON.parse(line);
      if (html) elementsOf(html).forEach(place);
      else showFailure(409, line);
      settle({ asking });
    });
  } catch {
    showFailure(0, "");
  }
  if (document.activeElement === stop) message.focus();
  stop.hidden = true;
  for (const badge of root.querySelectorAll(".running")) {
    Object.assign(badge, { className: "badge", textContent: "Unfinished" });
  }
  if (stopped && asking) showStopNotice();
}

async function send(url, fields, options = {}) {
  if (busy) return;
  busy = true;
  settle();
  const startsChat = !byId("chat-log").children.length;
  const chat = { conversation: byId("chat-state").dataset.conversation, caller: byId("caller").value };
  const response = await post(url, { ...fields, ...chat });
  // An empty chat takes the number in the box, which is then no longer unsaved typing.
  if (response && startsChat) byId("caller").defaultValue = chat.caller;
  if (response) await follow(response, options);
  busy = false;
  settle();
  if (response) await refreshOffer();
}

// A call can change what is on offer. Parts that stay the same keep their focus and typing.
const offered = new Map([...byHand.querySelectorAll(":scope > [id]")].map((part) => [part.id, part.innerHTML]));
let latestOffer = 0;
const namesIn = (list) => [...(list?.options ?? [])].map(({ value }) => value);
async function refreshOffer(name = byId("function")?.value ?? "") {
  const request = ++latestOffer;
  const url = `${root.dataset.offer}?${new URLSearchParams({ name })}`;
  const response = await fetch(url, { headers: { "HX-Request": "true" } }).catch(() => null);
  const html = await response?.text();
  if (!response?.ok) return showFailure(response?.status ?? 0, html);
  if (request !== latestOffer) return;
  const parts = elementsOf(html);
  const names = namesIn(parts.find(({ id }) => id === "function-choice").querySelector("select"));
  // A step change has taken the chosen function away, and the new step's own are the likely next ones.
  const before = namesIn(byId("function"));
  const newcomer = names.find((each) => !before.includes(each));
  if (newcomer && !names.includes(name)) return refreshOffer(newcomer);
  parts.forEach(refill);
  // A long form may have been scrolled past its list.
  if (String(names) !== String(before)) byHand.closest("details").scrollTop = 0;
}

function refill({ id, innerHTML }) {
  if (offered.get(id) === innerHTML) return;
  offered.set(id, innerHTML);
  const part = byId(id);
  const focused = part.contains(document.activeElement) && document.activeElement.id;
  part.innerHTML = innerHTML;
  part.dispatchEvent(new Event("panel-replaced", { bubbles: true }));
  byId(focused)?.focus();
}

say.addEventListener("submit", (event) => {
  event.preventDefault();
  const fields = Object.fromEntries(new FormData(say));
  const onAccepted = () => (message.value = message.value.replace(fields.text, ""));
  send(say.dataset.url, fields, { asking: "ask" in fields, onAccepted });
});
message.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  say.requestSubmit();
});
// Enter here looks as if it set this chat's caller, but it presses New conversation.
byId("caller").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !byId("chat-log").children.length) return;
  if (!confirm("A caller's number starts a new conversation. Erase this chat?")) event.preventDefault();
});
root.addEventListener("click", ({ target }) => {
  const trace = byId(target.closest("[data-trace]")?.dataset.trace);
  // A long form leaves no room to read the call.
  if (trace && !stacked.matches && trace.closest(".pane-body").clientHeight < 200) byHand.closest("details").open = false;
  showTrace(trace);
  trace?.querySelector("summary").focus();
  if (!target.closest("[data-retries]")) return;
  message.focus();
  send(root.dataset.retry, {}, { asking: true });
});
byHand.addEventListener("change", ({ target }) => target.id === "function" && refreshOffer());
onRun(async (url, fields) => {
  const before = byId("traces").lastElementChild;
  await send(url, fields);
  const trace = byId("traces").lastElementChild;
  if (stacked.matches && trace !== before) trace.scrollIntoView();
});

showTrace(byId("traces").lastElementChild);
settle();
root.dataset.ready = "";
