// Talking to the server, and telling the user how it went.

const toasts = document.getElementById("toasts");

export function csrfToken() {
  // Read each time: signing in again in another tab changes it.
  return document.cookie.match(/(?:^|; )airscript_csrf=([^;]+)/)?.[1] ?? "";
}

export function fadeLater(element) {
  setTimeout(() => element.remove(), 3000 + 50 * element.textContent.length);
}

export function toast(text, kind = "success") {
  const element = Object.assign(document.createElement("div"), { className: `toast ${kind}`, textContent: text });
  toasts.replaceChildren(element);
  fadeLater(element);
  return element;
}

// Stays until a later request succeeds. A status of 0 means that the server did not answer.
export function showFailure(status, body) {
  const element = Object.assign(document.createElement("div"), { className: "toast error failure" });
  element.textContent = failureText(status, body);
  if (status === 401) {
    const link = { href: document.body.dataset.signIn, target: "_blank", textContent: "Sign in in a new tab" };
    element.append(" ", Object.assign(document.createElement("a"), link), ", then try again.");
  }
  if (toasts.textContent !== element.textContent) toasts.replaceChildren(element);
}

export function clearFailure() {
  toasts.querySelector(".failure")?.remove();
}

function failureText(status, body) {
  try {
    return JSON.parse(body).error.message;
  } catch {
    const cause = status ? `The server answered with error ${status}.` : "The server cannot be reached.";
    return `${cause} What you typed is still here.`;
  }
}

// Gives the response, or null after telling the user why there is none. `signal` can call the request off.
export async function post(url, fields, signal) {
  const headers = { "HX-Request": "true", "X-CSRFToken": csrfToken() };
  try {
    const response = await fetch(url, { method: "POST", headers, body: new URLSearchParams(fields), signal });
    if (response.ok) {
      clearFailure();
      return response;
    }
    showFailure(response.status, await response.text());
  } catch {
    if (!signal?.aborted) showFailure(0, "");
  }
  return null;
}

// Calls `onLine` with each line of a streamed answer, as it arrives.
export async function readLines(reader, onLine) {
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    lines.forEach(onLine);
  }
}

export const textReader = (response) => response.body.pipeThrough(new TextDecoderStream()).getReader();
