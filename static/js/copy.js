// A button with data-copy="ID" copies the text of that element.
import { toast } from "./requests.js";

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const source = document.getElementById(button.dataset.copy);
  try {
    await navigator.clipboard.writeText(source.textContent);
    toast("Copied.");
  } catch {
    // Browsers keep the clipboard from a page served over plain HTTP.
    getSelection().selectAllChildren(source);
    toast("The text is selected. Press Ctrl+C or ⌘C to copy it.");
  }
});
