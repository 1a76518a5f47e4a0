"""Small PDFs."""

from io import BytesIO

from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject


def line(text, y, size=10, font="Plain", x=50):
    """What draws a line of text, `y` points above the page's lower edge. The other font is Bold."""
    return f"BT /{font} {size} Tf {x} {y} Td ({text}) Tj ET\n"


def pdf(*pages, password=None, outline=()):
    """A page is one line's text, or a list of `line`s. The outline's entries are a title and a page."""
    writer, data = PdfWriter(), BytesIO()
    for lines in pages:
        page, content = writer.add_blank_page(600, 800), ContentStream(None, writer)
        fonts = _names(Plain=_font("/Helvetica"), Bold=_font("/Helvetica-Bold"))
        page[NameObject("/Resources")] = _names(Font=fonts)
        content.set_data((line(lines, 700) if isinstance(lines, str) else "".join(lines)).encode())
        page.replace_contents(content)
    for title, number in outline:
        writer.add_outline_item(title=title, page_number=number)
    if password:
        writer.encrypt(password, algorithm="AES-256")
    writer.write(data)
    return data.getvalue()


def _font(name):
    return _names(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject(name))


def _names(**entries):
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})
