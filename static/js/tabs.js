// Tabs as the ARIA pattern has them: a click or the arrow keys choose one.
// A tab sends "tab-chosen" when the user picks it, and "tab-shown" when a script does.

function siblingsOf(tab) {
  return [...tab.closest("[role=tablist]").querySelectorAll("[role=tab]:not([hidden])")];
}

function select(chosen) {
  for (const tab of siblingsOf(chosen)) {
    tab.setAttribute("aria-selected", tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    document.getElementById(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
}

function choose(tab) {
  select(tab);
  tab.dispatchEvent(new Event("tab-chosen", { bubbles: true }));
}

export function showTab(panelId) {
  const tab = document.querySelector(`[role=tab][aria-controls="${panelId}"]`);
  select(tab);
  tab.dispatchEvent(new Event("tab-shown", { bubbles: true }));
}

document.querySelectorAll("[role=tab][aria-selected=true]").forEach(select);

document.addEventListener("click", ({ target }) => {
  const tab = target.closest("[role=tab]");
  if (tab) choose(tab);
});

document.addEventListener("keydown", ({ target, key }) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (!step || !target.matches("[role=tab]")) return;
  const tabs = siblingsOf(target);
  const next = tabs.at((tabs.indexOf(target) + step) % tabs.length);
  choose(next);
  next.focus();
});
