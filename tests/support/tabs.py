"""An editor's tab without a browser: it holds and posts what static/js/workbench.js and drafts.js do."""

import json
import re
from html import unescape

from django.utils.html import strip_tags

from tests.support.cast import HTMX


class Tab:
    def __init__(self, person, path, home=None):
        self.person, self.home = person, home or person.home
        self.open(self.home + path)

    def open(self, url):
        """Follows a link. `files` is None if that does not end in an editor."""
        response = self.person.get(url, follow=True)
        self.url, self.html, self.files = response.request["PATH_INFO"], response.text, None
        state = re.search(r'id="editor-state"[^>]*>(.*?)</script>', self.html, re.DOTALL)
        if state is None:
            return self
        self.draft = json.loads(state[1])["draft"]
        self.remembered = self.draft["shown"] if self.draft["shown"] or "?draft=" in url else None
        texts = re.findall(r'<textarea name="(\w+)" data-file[^>]*>\n(.*?)</textarea>', self.html, re.DOTALL)
        self.files = {name: unescape(text) for name, text in texts}
        self.identity = {name: self.draft[name] for name in ("tab", "opened", "subject")}
        self.identity["base_revision"] = re.search(r'data-base-revision="(\d+)"', self.html)[1]
        self.identity["merged"] = "".join(re.findall(r'data-merged="(\d+)"', self.html))
        return self

    def reload(self):
        remembered = self.remembered
        self.open(self.url)
        if self.files is None or remembered is None:
            return self
        own = remembered if remembered in self.draft["existing"] else ""
        return self if own == self.draft["shown"] else self.open(f"{self.url}?draft={own}")

    @property
    def text(self):
        return self.files.get("code", self.files.get("text"))

    def type(self, line):
        """Adds a comment at the end."""
        return self.fill(f"{self.text}# {line}\n")

    def fill(self, text):
        self.files["code" if "code" in self.files else "text"] = text
        self.remembered = self.identity["tab"]
        self.post("check")
        return self

    def save(self, **more):
        """Gives what the user reads: the toast, the refusal or the dialog's text."""
        answer = self.post("save", **more)
        if "revision" in answer:
            self.identity |= {"subject": answer["subject"], "base_revision": answer["revision"], "merged": ""}
        self.dialog = answer.get("panels", {}).get("dialog", "")
        return answer.get("toast") or answer.get("refusal") or " ".join(strip_tags(self.dialog).split())

    def save_over(self):
        return self.save(over=re.search(r'data-over="(\d+)"', self.dialog)[1])

    def discard(self):
        self.post("discard")
        return self

    def post(self, verb, **more):
        fields = {**self.identity, **self.files, **more}
        response = self.person.post(f"{self.url}{verb}/", fields, headers=HTMX)
        assert response.status_code == 200, response.text
        if "HX-Redirect" in response:
            self.open(response["HX-Redirect"])
            return {}
        return response.json()

    def offered_drafts(self):
        """The addresses of the other drafts that the page links to."""
        return [self.url + query for query in re.findall(r'href="(\?draft=[^"]+)"', self.html)]
