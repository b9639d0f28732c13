"""Text files, and the text of a PDF."""

import re

from desktop_mt.documents.inline import Document, plain_text
from desktop_mt.errors import UserError
from desktop_mt.text.decoding import decode_text


def _as_document(text: str) -> Document:
    return Document([[text]], lambda translated, _: plain_text(translated[0]).encode())


def read_text(data: bytes, name: str) -> Document:
    return _as_document(decode_text(data, name))


def read_pdf(data: bytes, name: str) -> Document:
    import pypdfium2  # loads a large library

    try:
        with pypdfium2.PdfDocument(data) as pdf:
            pages = [page.get_textpage().get_text_bounded() for page in pdf]
    except pypdfium2.PdfiumError as error:
        cause = "encrypted. Save it without a password" if "password" in str(error) else "damaged"
        raise UserError(f"{name} is {cause}.") from error
    if not "".join(pages).strip():
        raise UserError(
            f"{name} has no text: it is probably scanned. Run it through text recognition "
            f"(OCR) first."
        )
    # Brackets make the note a protected span, so it is not translated.
    text = "\n\n".join(
        page.strip() or f"{{page {number}: no text, perhaps scanned}}"
        for number, page in enumerate(pages, start=1)
    )
    # PDFium marks the hyphen of a word that is split between two lines.
    return _as_document(re.sub(r"[\x02\ufffe](?:\r\n)?", "", text).replace("\r\n", "\n") + "\n")
