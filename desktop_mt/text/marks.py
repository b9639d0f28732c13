"""Private-use characters that stand for instructions in a model's input."""

PLACEHOLDERS = "".join(chr(0xE000 + index) for index in range(12))
"""Each stands for a span that the model must copy to the right place."""

TERM_START, TERM_MEANS, TERM_END = "\ue010", "\ue011", "\ue012"
TERM_MARKS = TERM_START + TERM_MEANS + TERM_END


def term_hint(found: str, translation: str) -> str:
    """Tell the model which translation a term must get (Dinu et al., 2019)."""
    return f"{TERM_START} {found}{TERM_MEANS} {translation}{TERM_END}"
