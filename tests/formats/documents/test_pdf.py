"""The headings, paragraphs and sentences that are found in a PDF."""

from functions_app.formats.documents.worker import read_pdf
from tests.support.pdfs import line, pdf


def lines(*texts, top=700):
    return [line(text, top - 12 * place) for place, text in enumerate(texts)]


def blocks(*pages, **options):
    return read_pdf(pdf(*pages, **options))["text"].split("\n\n")


def test_type_and_the_outline_make_headings():
    page = [
        line("Handbook", 750, size=20),
        line("Returns", 720, size=14),
        *lines("You can return any item within thirty days of its delivery."),
        line("Is there a fee?", 670, font="Bold"),
        *lines("No, the return is free, wherever you bought it.", top=658),
        line("# 12 is the desk.", 635),
        *lines("2.1 Gifts", "A gift is exchanged for a voucher.", top=610),
        line("We mean it.", 570, size=14),
    ]
    assert blocks(page, outline=[("Gifts", 0)]) == [
        "# Handbook",
        "## Returns",
        "You can return any item within thirty days of its delivery.",
        "#### Is there a fee?",
        "No, the return is free, wherever you bought it.",
        "\\# 12 is the desk.",
        "### 2.1 Gifts",
        "A gift is exchanged for a voucher.",
        "We mean it.",
    ]


def test_a_sentence_runs_on_past_footnotes_headers_and_page_numbers():
    def page(number, *body):
        return [line("Acme, phone 555 0100", 770, size=16), *body, line(f"Page {number} of 9", 30)]

    first = page(4, *lines("A refund is paid to the card that you used, and"), line("1 Or cash.", 80, size=7))
    second = page(5, *lines("reaches it within five working days of your"))
    third = page(6, *lines("Return Form."))
    assert blocks(first, second, third) == [
        "Acme, phone 555 0100",
        "A refund is paid to the card that you used, and reaches it within five working days of your "
        "Return Form.",
        "1 Or cash.",
    ]


def test_numbered_headings_at_the_top_of_each_page_are_no_running_header():
    pages = [[line(f"Step {n}", 750, size=16), *lines(f"Take part {n * 7} out of the box.")] for n in (1, 2)]
    assert blocks(*pages)[::2] == ["# Step 1", "# Step 2"]


def test_pages_of_one_design_keep_their_headings_and_last_lines():
    def page(name):
        return [line(f"The {name} is ours.", 750), line("Returns", 700, size=14), line("Allowed.", 670)]

    assert blocks(page("kettle"), page("toaster"), page("mixer"))[1::3] == ["# Returns"] * 3
    assert blocks(page("kettle"), page("toaster"))[2::3] == ["Allowed."] * 2


def test_a_bold_row_is_no_heading():
    def row(y, font, *cells):
        return [line(cell, y, font=font, x=50 + 200 * place) for place, cell in enumerate(cells)]

    page = [
        line("2 Prices in zone 1", 750, size=14),
        *row(720, "Bold", "Service", "Price"),
        *row(700, "Plain", "Standard delivery", "4.00"),
        *row(680, "Bold", "Express", "Free"),
        *row(660, "Plain", "Pickup at the shop", "1.00"),
        line("Do you ship iPhones?", 620, font="Bold"),
        line("iPhones are sent insured.", 600),
    ]
    headings = [block for block in blocks(page) if block.startswith("#")]
    assert headings == ["# 2 Prices in zone 1", "## Do you ship iPhones?"]


def test_a_page_without_a_size_is_read():
    assert read_pdf(pdf("We open at nine.").replace(b"/MediaBox", b"/MediaBax"))["text"] == "We open at nine."


def test_a_hyphen_at_the_end_of_a_line_stays_only_where_it_belongs():
    page = lines(
        "The warranty is for a year, and the war-",
        "ranty card comes to you by post or e-",
        "mail. Our well-known shop has free Wi-",
        "Fi for its guests, and is just as well-",
        "known for its prompt and friendly deliv-",
        "eries.",
    )
    assert blocks(page) == [
        "The warranty is for a year, and the warranty card comes to you by post or e-mail. Our well-known "
        "shop has free Wi-Fi for its guests, and is just as well-known for its prompt and friendly "
        "deliveries."
    ]


def test_a_soft_hyphen_that_is_drawn_as_a_space_splits_no_word():
    drawn = (
        r"BT /Plain 10 Tf 50 700 Td (war) Tj /Span <</ActualText <FEFF00AD>>> BDC ( ) Tj EMC (ranty) Tj ET"
    )
    assert blocks([drawn]) == ["warranty"]


def test_rows_and_items_keep_their_lines():
    rows = ["Cut with a wash and dry 25.00", "Colour for long or thick hair 60.00", "- a towel", "- a comb"]
    assert blocks(lines(*rows)) == ["\n".join(rows)]
