"""What the form that imports a service's zip posts."""

import re


def fingerprint(preview):
    return re.search('name="previewed" value="([^"]+)"', preview.text)[1]
