"""Uploading web pages and PDFs to Knowledge."""

from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from functions_app.models import Document

PAGE = """<!doctype html><title>Returns &amp; more</title><style>p { color: red }</style>
<script>steal()</script><h1>Zürich</h1><p>Refunds take <b>five</b> days. &lt;b&gt;</p>"""


def names(**entries):
    return DictionaryObject(
        {
            NameObject(f"/{key}"): NameObject(value) if isinstance(value, str) else value
            for key, value in entries.items()
        }
    )


def pdf(*texts, password=None):
    writer, data = PdfWriter(), BytesIO()
    for text in texts:
        page, content = writer.add_blank_page(300, 100), ContentStream(None, writer)
        page[NameObject("/Resources")] = names(
            Font=names(F=names(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica"))
        )
        content.set_data(f"BT /F 12 Tf 10 50 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    if password:
        writer.encrypt(password, algorithm="AES-256")
    writer.write(data)
    return data.getvalue()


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
