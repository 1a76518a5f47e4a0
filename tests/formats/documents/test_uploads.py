"""Uploading web pages and PDFs to Knowledge."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from functions_app.models import Document
from tests.support.pdfs import pdf

PAGE = """<!doctype html><title>Returns &amp; more</title><style>p { color: red }</style>
<script>steal()</script><h1>Zürich</h1><p>Refunds take <b>five</b> days. &lt;b&gt;</p>"""


def upload(person, **files):
    uploads = [SimpleUploadedFile(name.replace("_", "."), data) for name, data in files.items()]
    return person.post("/s/acme/knowledge/upload/", {"uploads": uploads}, follow=True).text


def test_a_page_and_a_pdf_become_searchable_text(cast):
    page = b"\xef\xbb\xbf" + PAGE.replace("\n", "\r\n").encode()
    assert "Left out 1 page" in upload(cast.editor, returns_HTML=page, hours_pdf=pdf("We open at nine.", ""))
    assert {document.title for document in Document.objects.all()} == {"Returns & more", "hours"}
    found = cast.viewer.page("/knowledge/?q=refund")
    assert "Refunds take five days. &lt;b&gt;" in found and "steal" not in found and "color: red" not in found
    assert "We open at nine." in cast.viewer.page("/knowledge/?q=open")
    assert "a document of this name" in upload(cast.editor, hours_pdf=pdf("We open at ten."))


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("a_pdf", lambda: pdf(""), "probably a scan"),
        ("a_pdf", lambda: pdf("Text", password="pw"), "is encrypted"),
        ("a_pdf", lambda: pdf("Text")[:200], "is damaged"),
        ("a_html", lambda: PAGE.encode("cp1252"), "not UTF-8"),
        ("a_docx", lambda: b"PK", "not a PDF, HTML"),
    ],
)
def test_one_unreadable_file_is_named_and_nothing_is_added(cast, name, data, reason):
    assert (
        reason in upload(cast.editor, good_txt=b"Fine.", **{name: data()}) and not Document.objects.exists()
    )
