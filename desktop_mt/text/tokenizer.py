"""Text to token ids and back, for each kind of vocabulary that a model can have."""

import codecs
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Literal

import msgspec
import sentencepiece

from desktop_mt.results import Span

SPACE = "▁"
UNKNOWN = "<unk>"
_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
_CONTROL = re.compile(r"<(?:/?s|pad|unk|2[a-z]+|synthetic|extra_id_\d+)>|>>\w+<<|")


class TokenizerConfig(msgspec.Struct, frozen=True, kw_only=True):
    kind: Literal["sentencepiece", "marian", "words"] = "sentencepiece"
    start: int
    """The decoder's first input."""
    end: int
    prefixes: dict[str, tuple[int, ...]] = {}
    """For a direction such as `de-en`, the ids that go before the source."""
    knows_marks: bool = False
    """Whether the model was taught placeholders and term hints."""


class Tokenizer(ABC):
    """A piece that begins a word begins with `▁`, in every kind of vocabulary."""

    FILES: tuple[str, ...]
    source_pieces: Sequence[str]
    target_pieces: Sequence[str]

    def __init__(self, config: TokenizerConfig, files: Mapping[str, bytes]) -> None:
        self.config, self.files = config, files
        self.knows = lru_cache(maxsize=10_000)(self._knows)

    @abstractmethod
    def split_source(self, text: str) -> tuple[list[int], list[Span]]:
        """Ids and the characters of each, without the prefix and the end token."""

    @abstractmethod
    def split_target(self, text: str) -> list[int]: ...

    def encode_source(self, text: str, direction: str) -> list[int]:
        prefix = self.config.prefixes.get(direction, ())
        return [*prefix, *self.split_source(text)[0], self.config.end]

    def encode_target(self, text: str) -> list[int]:
        return [*self.split_target(text), self.config.end]

    def decode(self, ids: Iterable[int]) -> tuple[str, list[Span]]:
        """The text, and the characters that each token added to it."""
        utf8 = codecs.getincrementaldecoder("utf-8")("ignore")
        text, spans = "", []
        for token in ids:
            piece = self.target_pieces[token]
            if piece[:1] in "<>":
                if byte := _BYTE.fullmatch(piece):
                    piece = utf8.decode(bytes.fromhex(byte[1]))
                elif _CONTROL.fullmatch(piece):
                    piece = ""
            start = len(text)
            text += self._surface(piece.replace(SPACE, " "), text)
            spans.append((start, len(text)))
        return text, spans

    def _surface(self, piece: str, before: str) -> str:
        return piece if before else piece.lstrip()

    @cached_property
    def never_output(self) -> list[int]:
        return [
            token
            for token, piece in enumerate(self.target_pieces)
            if piece[:1] in "<>" and _CONTROL.fullmatch(piece) and token != self.config.end
        ]

    def _knows(self, text: str) -> bool:
        """Whether the model has pieces for this text, so that it could copy it."""
        ids, _ = self.split_source(unicodedata.normalize("NFC", text))
        pieces = [self.source_pieces[token] for token in ids]
        return not any(piece == UNKNOWN or _BYTE.fullmatch(piece) for piece in pieces)


def _sentencepiece(serialized: bytes) -> sentencepiece.SentencePieceProcessor:
    # From bytes, because SentencePiece cannot open non-ASCII paths on Windows.
    return sentencepiece.SentencePieceProcessor(model_proto=serialized)


class PieceTokenizer(Tokenizer):
    """One SentencePiece vocabulary for both sides, whose ids are the model's ids."""

    FILES = ("tokenizer.model",)

    def __init__(self, config: TokenizerConfig, files: Mapping[str, bytes]) -> None:
        super().__init__(config, files)
        self.pieces = _sentencepiece(files["tokenizer.model"])
        self.source_pieces = self.target_pieces = self.pieces.id_to_piece(
            [*range(len(self.pieces))]
        )

    def split_source(self, text: str) -> tuple[list[int], list[Span]]:
        split = self.pieces.encode_as_offset_mapping(text)
        return split["ids"], split["offsets"]

    def split_target(self, text: str) -> list[int]:
        return self.pieces.encode(text)


class _ListedTokenizer(Tokenizer):
    """Takes its ids from `pieces.json`, which lists the source's pieces and the target's."""

    def __init__(self, config: TokenizerConfig, files: Mapping[str, bytes]) -> None:
        super().__init__(config, files)
        lists = msgspec.json.decode(files["pieces.json"], type=tuple[list[str], list[str]])
        self.source_pieces, self.target_pieces = lists
        self._ids = [{piece: token for token, piece in enumerate(pieces)} for pieces in lists]

    def _look_up(self, pieces: Iterable[str], side: int) -> list[int]:
        ids = self._ids[side]
        return [ids[piece if piece in ids else UNKNOWN] for piece in pieces]


class MarianTokenizer(_ListedTokenizer):
    FILES = ("pieces.json", "source.spm", "target.spm")

    def __init__(self, config: TokenizerConfig, files: Mapping[str, bytes]) -> None:
        super().__init__(config, files)
        self._source, self._target = (_sentencepiece(files[name]) for name in self.FILES[1:])

    def split_source(self, text: str) -> tuple[list[int], list[Span]]:
        split = self._source.encode_as_offset_mapping(text)
        return self._look_up(split["pieces"], 0), split["offsets"]

    def split_target(self, text: str) -> list[int]:
        return self._look_up(self._target.encode_as_pieces(text), 1)


class WordTokenizer(_ListedTokenizer):
    """Lower-cased words and punctuation, as the lecture recipe has them."""

    FILES = ("pieces.json",)

    def split_source(self, text: str) -> tuple[list[int], list[Span]]:
        pieces, spans = word_pieces(text)
        return self._look_up(pieces, 0), spans

    def split_target(self, text: str) -> list[int]:
        return self._look_up(word_pieces(text)[0], 1)

    def _surface(self, piece: str, before: str) -> str:
        clings = piece[1:2] in ".,;:!?)'-" or before[-1:] in "('-"
        return piece.lstrip() if clings else piece

    def _knows(self, text: str) -> bool:
        return True  # an unknown word is read as such, as in the textbook


def word_pieces(text: str) -> tuple[list[str], list[Span]]:
    from nltk.tokenize import WordPunctTokenizer  # a slow import

    spans = list(WordPunctTokenizer().span_tokenize(text))
    return [SPACE + text[start:end].lower() for start, end in spans], spans


TOKENIZERS: dict[str, type[PieceTokenizer | MarianTokenizer | WordTokenizer]] = {
    "sentencepiece": PieceTokenizer,
    "marian": MarianTokenizer,
    "words": WordTokenizer,
}
