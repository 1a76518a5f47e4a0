"""An agent's Connect tab without a browser."""

import html
import json
import re
import shutil
from urllib.parse import urlencode, urlsplit

from tests.support.clients import run_client
from tests.support.live import require


def snippets_on(page):
    found = re.findall(r'<pre id="snippet-([\w-]+)"[^>]*>(.*?)</pre>', page, re.DOTALL)
    return {name: html.unescape(text) for name, text in found}


def shown_for(cast, served, agent, client, **query):
    """The snippets for a client, as someone sees them who visits the served console."""
    address = f"/s/acme/agents/{agent}/connect/?{urlencode({'client': client, **query})}"
    page = cast.viewer.get(address, headers={"Host": urlsplit(served.url).netloc})
    return snippets_on(page.content.decode())


def run_curl(cast, served, snippet):
    require(shutil.which("curl"), "curl on the PATH")
    return json.loads(run_client(["sh", "-c", snippet], cast, served).stdout)
