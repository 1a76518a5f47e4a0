// An upload's progress: a bar that fills while the files are sent, then moves while the server reads them.
import { toast } from "./requests.js";

// Looked up each time, since a refusal replaces the form.
const box = () => document.querySelector(".upload-progress");

function show(stage, fraction) {
  const [label, bar] = box().children;
  box().hidden = false;
  if (label.textContent !== stage) label.textContent = stage;
  if (fraction === undefined) bar.removeAttribute("value");
  else bar.value = fraction;
}

document.addEventListener("htmx:beforeRequest", (event) => {
  const form = event.target;
  const size = [...form.elements.uploads.files].reduce((sum, file) => sum + file.size, 0);
  if (size <= Number(form.dataset.mostBytes)) return;
  // The server would hang up part way, which a browser may report as no answer at all.
  event.preventDefault();
  toast("These files are too large to upload at once. Choose fewer, or split them.", "error");
});

document.addEventListener("htmx:beforeSend", ({ detail: { xhr } }) => {
  show("Sending…", 0);
  xhr.upload.addEventListener("progress", ({ loaded, total }) => show("Sending…", loaded / total));
  xhr.upload.addEventListener("load", () => show("Reading… A long document can take a minute or two."));
  xhr.addEventListener("loadend", () => (box().hidden = true));
});
