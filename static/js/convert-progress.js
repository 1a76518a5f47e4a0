// Shows how far the Convert page's post has come. console/pages/functions/convert_progress.py is the server's half.

const PAUSE = 400;

function show(box, { text, done, total }) {
  const [bar, label] = box.children;
  label.textContent = text;
  if (total) Object.assign(bar, { max: total, value: done });
  else bar.removeAttribute("value");
}

async function follow(box, xhr, pageId) {
  const headers = { "HX-Request": "true", "Page-Id": pageId };
  const isWaiting = () => ![XMLHttpRequest.DONE, XMLHttpRequest.UNSENT].includes(xhr.readyState);
  while (isWaiting()) {
    await new Promise((resolve) => setTimeout(resolve, PAUSE));
    // The post itself tells of any failure.
    const state = await fetch(box.dataset.url, { headers }).then((response) => response.json()).catch(() => ({}));
    if (state.text && isWaiting()) show(box, state);
  }
}

// What is changed meanwhile would be lost with the answer, and Cancel could not stop an adding.
function setBusy(form, box, isBusy) {
  box.hidden = !isBusy;
  for (const part of form.querySelectorAll("[data-rests]")) part.inert = isBusy;
}

document.addEventListener("htmx:beforeSend", ({ target: form, detail: { xhr, requestConfig } }) => {
  const isAdding = requestConfig.formData.has("add");
  const box = form.querySelector(isAdding ? "#choices .convert-progress" : ".convert-progress");
  if (!box) return;
  // It was about what was sent before.
  form.querySelector(".card > .notice.danger")?.remove();
  setBusy(form, box, true);
  show(box, { text: "Sending…" });
  xhr.upload.addEventListener("progress", ({ loaded, total }) => show(box, { text: "Sending…", done: loaded, total }));
  xhr.upload.addEventListener("load", () => {
    show(box, { text: "Reading…" });
    follow(box, xhr, requestConfig.headers["Page-Id"]);
  });
  // After an adding it stays busy, until the list of functions has loaded.
  xhr.addEventListener("loadend", () => xhr.getResponseHeader("HX-Redirect") || setBusy(form, box, false));
});
