// Asks again for a file that was changed or moved after it was chosen.
// The browser refuses to send such a file, which looks just like a server that does not answer.
import { clearFailure, showFailure } from "./requests.js";

async function isReadable(file) {
  try {
    await file.arrayBuffer();
    return true;
  } catch {
    return false;
  }
}

async function changedNames(input) {
  const names = [];
  for (const file of input.files) if (!(await isReadable(file))) names.push(file.name);
  return names;
}

function askAgain(input, names) {
  const subject = `${names.join(", ")} ${names.length === 1 ? "has" : "have"}`;
  const request = input.files.length === 1 ? "Choose it again." : "Choose all the files again.";
  const note = Object.assign(document.createElement("p"), { className: "errorlist changed-file", role: "alert" });
  note.textContent = `${subject} changed since you chose ${names.length === 1 ? "it" : "them"}. ${request}`;
  // What the server said was about the old text.
  input.form.querySelector(".notice.danger")?.remove();
  clearFailure();
  input.value = "";
  input.after(note);
  input.focus();
}

async function explainFailure(event) {
  const input = event.target.querySelector("input[type=file]");
  if (!input?.files.length) return;
  event.stopPropagation();
  const names = await changedNames(input);
  if (names.length) askAgain(input, names);
  else showFailure(0, "");
}

document.addEventListener("htmx:sendError", explainFailure, { capture: true });
document.addEventListener("change", ({ target }) => {
  if (target.type === "file") target.form.querySelector(".changed-file")?.remove();
});
