"""Decides which column of a table is the source and which the target."""

import re
from itertools import permutations

from desktop_mt.corpus.table import SOURCE, TARGET, Table
from desktop_mt.errors import UserError
from desktop_mt.text.detection import language_scores
from desktop_mt.text.languages import NAMES, Direction, language_name

SAMPLE_ROWS = 60
CLEAR_LEAD = 12.0
"""In log-probability, for a column's sample."""
SURELY_OTHER = 4 * CLEAR_LEAD
_NOT_TEXT = re.compile(r"CC-BY|https?://\S+$|\S*\d\S*$|[\W\d]*$")


def choose_columns(
    table: Table, source: str | None, target: str | None, name: str
) -> tuple[Direction, int, int]:
    """Trust the file's own labels first, then the text's language, then the file's name."""
    languages = {c: label for c, label in table.labels.items() if label not in (SOURCE, TARGET)}
    if len(set(languages.values())) < 2:
        languages = _guess(table, languages, [code for code in (source, target) if code], name)
    options = [
        (Direction(languages[first], languages[second]), first, second)
        for first, second in permutations(languages, 2)
        if source in (None, languages[first])
        and target in (None, languages[second])
        and languages[first] != languages[second]
    ]
    has = ", ".join(dict.fromkeys(map(language_name, languages.values())))
    if not options:
        asked = " and ".join(language_name(code) for code in (source, target) if code)
        raise UserError(
            f"{name} has {has or 'no text'}, but {asked or 'a language pair'} was asked for."
        )
    if len({frozenset(direction) for direction, *_ in options}) > 1:
        raise UserError(f"{name} has several languages ({has}). Name the source and the target.")
    return options[0]


def _guess(table: Table, known: dict[int, str], asked: list[str], name: str) -> dict[int, str]:
    rows = table.rows[:: max(1, len(table.rows) // SAMPLE_ROWS)]
    texts = {}
    for column in range(table.width or max((len(row.cells) for row in rows), default=0)):
        cells = [row.cell(column).strip() for row in rows]
        texts[column] = [cell for cell in cells if not _NOT_TEXT.match(cell)]
    fullest = max(map(len, texts.values()), default=0)
    columns = sorted(table.labels, key=lambda column: table.labels[column] != SOURCE) or [
        column for column in texts if len(texts) == 2 or len(texts[column]) > fullest / 2
    ]
    if len(columns) < 2 or not fullest:
        raise UserError(f"{name} has no pairs: it needs a source and a target in each row.")
    scores = {column: language_scores(" ".join(texts.get(column, ()))) for column in columns}

    def shortfall(column: int, code: str) -> float:
        """How much less likely this language is than the column's likeliest."""
        own = scores[column]
        return max(own.values()) - own[code] if code in own else 0

    expected = list(dict.fromkeys([*known.values(), *asked, *table.named]))
    if len(asked) < 2 and len(table.named) == 2 and {*expected} == {*table.named}:
        expected = table.named
    for column in columns if len(expected) < 2 or len(columns) > 2 else ():
        usual = {code: CLEAR_LEAD * (code in (*expected, "de", "en")) for code in NAMES}
        expected.append(min(usual, key=lambda code: shortfall(column, code) - usual[code]))
    if len(columns) > 2:
        found = dict(zip(columns, expected[-len(columns) :], strict=True))
        if len(set(found.values())) < len(found):
            raise UserError(
                f"{name} has {len(columns)} columns of text, and it is unclear which two "
                f"are meant. "
                "Add a header row that names their languages, such as de and en."
            )
        return found
    pair = list(dict.fromkeys(asked if len(asked) == 2 else [*expected, "de", "en"]))[:2]
    if {*pair} == {*table.named}:
        pair = table.named
    as_told, swapped = (sum(map(shortfall, columns, order)) for order in (pair, pair[::-1]))
    told = {*pair} == {*table.named} or bool(table.labels)
    if swapped + (CLEAR_LEAD if told else CLEAR_LEAD * 2 / 3 if len(asked) == 2 else 0) < as_told:
        pair = pair[::-1]
    if any(code != known.get(column, code) for column, code in zip(columns, pair, strict=True)):
        pair = pair[::-1]
    for column, code in zip(columns, pair, strict=True):
        likeliest = max(scores[column], key=scores[column].__getitem__)
        per_character = shortfall(column, code) / -min(-1, scores[column][likeliest])
        if shortfall(column, code) > SURELY_OTHER and per_character > 0.15 and likeliest in NAMES:
            raise UserError(
                f"Column {column + 1} of {name} looks like {language_name(likeliest)}, not "
                f"{language_name(code)}. Check the languages, or name them in a header row."
            )
    return dict(zip(columns, pair, strict=True))
