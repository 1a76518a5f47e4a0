// Which draft is this tab's, and its text while that has not reached the server.
// Each load of an editor writes a draft of its own, so that no tab can overwrite another's.
import { csrfToken, post } from "./requests.js";

const root = document.getElementById("workbench");
const { draft } = JSON.parse(document.getElementById("editor-state").textContent);
// Session storage outlives a reload and a new sign-in.
const unsentPrefix = `unsent:${root.dataset.user}:`;
const unsentKey = () => unsentPrefix + identity.tab;

// Posted with the text: whose it is, and exactly what it started from.
export const identity = {
  tab: draft.tab,
  opened: draft.opened,
  subject: draft.subject,
  base_revision: root.dataset.baseRevision,
  merged: root.dataset.merged ?? "",
};

// The browser keeps this through a reload and Back, and forgets it when a link leads here.
function rememberDraft(token) {
  const address = new URL(location);
  address.searchParams.delete("draft");
  history.replaceState({ ...history.state, draft: token }, "", address);
}

// The server opens on the newest draft, which after a reload may be another tab's. Says whether we are leaving.
export function goesToOwnDraft() {
  const wasAsked = new URL(location).searchParams.has("draft");
  const remembered = history.state?.draft;
  const own = draft.existing.includes(remembered) ? remembered : "";
  if (!wasAsked && remembered !== undefined && own !== draft.shown) {
    location.replace(`?draft=${encodeURIComponent(own)}`);
    return true;
  }
  if (wasAsked || draft.shown) rememberDraft(draft.shown);
  return false;
}

export function holdUnsent(files) {
  // Not on every key: Safari throws after 100 history writes in a few seconds.
  if (history.state?.draft !== identity.tab) rememberDraft(identity.tab);
  const entry = { url: root.dataset.check, identity, files };
  sessionStorage.setItem(unsentKey(), JSON.stringify(entry));
}

export const hasUnsent = () => sessionStorage.getItem(unsentKey()) !== null;
export const forgetUnsent = () => sessionStorage.removeItem(unsentKey());

// For a page that is closing. Says whether the browser took the text, which it does up to some 64 KB.
export function sendWhileLeaving(files) {
  const fields = { ...identity, ...files, csrfmiddlewaretoken: csrfToken() };
  return navigator.sendBeacon(root.dataset.check, new URLSearchParams(fields));
}

// Carries on as the earlier page that left text of this subject unsent, and gives that text.
// What was left of other subjects goes to the server, where it becomes a draft.
export function adoptUnsent() {
  let adopted;
  const keys = Object.keys(sessionStorage).filter((each) => each.startsWith(unsentPrefix));
  for (const [index, key] of keys.entries()) {
    const entry = JSON.parse(sessionStorage.getItem(key));
    if (!entry.url) continue;
    // A duplicated tab gets a copy of the storage, while the page that wrote it goes on with its draft.
    if (!entry.isLeft) entry.identity.tab = `${draft.tab}-${index}`;
    if (!adopted && entry.identity.subject === identity.subject && entry.url === root.dataset.check) adopted = { key, ...entry };
    else deliver(key, entry);
  }
  if (!adopted) return null;
  sessionStorage.removeItem(adopted.key);
  Object.assign(identity, adopted.identity);
  holdUnsent(adopted.files);
  return adopted.files;
}

async function deliver(key, entry) {
  if (await post(entry.url, { ...entry.identity, ...entry.files })) sessionStorage.removeItem(key);
}

addEventListener("pagehide", () => {
  const entry = JSON.parse(sessionStorage.getItem(unsentKey()));
  if (entry) sessionStorage.setItem(unsentKey(), JSON.stringify({ ...entry, isLeft: true }));
});
