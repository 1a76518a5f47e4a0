// Tabs as the ARIA pattern has them: a click or the arrow keys choose one.

function siblingsOf(tab) {
  return [...tab.closest("[role=tablist]").querySelectorAll("[role=tab]")];
}

function select(chosen) {
  for (const tab of siblingsOf(chosen)) {
    tab.setAttribute("aria-selected", tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    document.getElementById(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
}

export function showTab(panelId) {
  select(document.querySelector(`[role=tab][aria-controls="${panelId}"]`));
}

document.querySelectorAll("[role=tab][aria-selected=true]").forEach(select);

document.addEventListener("click", ({ target }) => {
  const tab = target.closest("[role=tab]");
  if (tab) select(tab);
});

document.addEventListener("keydown", ({ target, key }) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (!step || !target.matches("[role=tab]")) return;
  const tabs = siblingsOf(target);
  const next = tabs.at((tabs.indexOf(target) + step) % tabs.length);
  select(next);
  next.focus();
});
