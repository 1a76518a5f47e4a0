// Tells the server which service this tab shows, for the next page if that belongs to none, such as Platform.
// Tabs share their cookies, so whichever is being used writes it again.

const shown = document.querySelector("[data-tab-service]").dataset.tabService;

for (const use of ["pageshow", "focus", "pointerdown", "keydown", "beforeunload"]) {
  addEventListener(use, () => (document.cookie = `airscript_tab=${shown}; path=/; max-age=30; samesite=strict`));
}
