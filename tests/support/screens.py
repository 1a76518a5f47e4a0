"""Checks a page in Chromium with axe, wide and narrow, and its colours in both themes."""

from axe_playwright_python.sync_playwright import Axe

# Preloading copies the stylesheets into inline styles, which the content policy refuses.
AXE_OPTIONS = {"resultTypes": ["violations"], "preload": False}
# A theme changes nothing but colours, and those are the same tokens at every width.
PASSES = [
    (390, "light", {}),
    (1440, "dark", {"runOnly": ["color-contrast", "link-in-text-block"]}),
    (1440, "light", {}),
]


def faults_of(page):
    """Each fault of the page as it stands, with where it shows."""
    faults = []
    page.evaluate(Axe().axe_script)
    for width, scheme, rules in PASSES:
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        found = [
            f"{violation['id']} at {node['target']}"
            for violation in page.evaluate(
                "async options => (await axe.run(options)).violations", AXE_OPTIONS | rules
            )
            for node in violation["nodes"]
        ]
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            found.append("scrolls sideways")
        faults += [f"{page.url} at {width} px, {scheme}: {fault}" for fault in found]
    return faults
