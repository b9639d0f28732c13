"""Fits t5-small's vocabulary and embeddings to German and English."""

from collections import Counter
from collections.abc import Sequence

import msgspec
import numpy as np
import torch
from sentencepiece import sentencepiece_model_pb2

from desktop_mt.store.folder import Model, assemble
from desktop_mt.text.marks import PLACEHOLDERS, TERM_MARKS
from desktop_mt.text.tokenizer import PieceTokenizer, TokenizerConfig

SYNTHETIC_TAG = "<synthetic>"
FEWEST_USES = 3
"""Pieces used less often than this are French, Romanian or too rare to learn."""
FEWEST_CHARACTER_USES = 30

Piece = sentencepiece_model_pb2.ModelProto.SentencePiece


def refit(t5: Model, texts: Sequence[str]) -> Model:
    """Drop unused pieces; add bytes, common characters, direction tokens and our marks."""
    assert isinstance(t5.tokenizer, PieceTokenizer)
    old = t5.tokenizer.pieces
    proto = sentencepiece_model_pb2.ModelProto.FromString(t5.tokenizer.files["tokenizer.model"])
    embeddings = t5.network.output.weight.detach()
    uses = np.bincount(np.concatenate(old.encode(list(texts))), minlength=len(embeddings))
    generator = torch.Generator().manual_seed(0)
    rare = embeddings[torch.from_numpy((uses >= FEWEST_USES) & (uses < 20))]

    def fresh() -> torch.Tensor:
        return rare.mean(0) + 0.7 * rare.std(0) * torch.randn(rare.shape[1], generator=generator)

    entries = [
        (Piece(piece=piece.piece, score=piece.score, type=piece.type), embeddings[index])
        for index, piece in enumerate(proto.pieces)
        if uses[index] >= FEWEST_USES or piece.type != Piece.NORMAL or len(piece.piece) == 1
    ]
    for code, language in ("de", "▁German"), ("en", "▁English"):
        entries.append((Piece(piece=f"<2{code}>", type=Piece.CONTROL), embeddings[old[language]]))
    entries.append((Piece(piece=SYNTHETIC_TAG, type=Piece.CONTROL), fresh()))
    # T5's sentinels, which follow its pieces, already stand for spans of text.
    for index, mark in enumerate(PLACEHOLDERS + TERM_MARKS):
        entries.append((Piece(piece=mark, type=Piece.USER_DEFINED), embeddings[len(old) + index]))
    lowest = min(piece.score for piece in proto.pieces)
    for character, count in sorted(Counter("".join(texts)).items()):
        if count >= FEWEST_CHARACTER_USES and character != " " and old[character] == old.unk_id():
            entries.append((Piece(piece=character, score=lowest), fresh()))
    entries += [(Piece(piece=f"<0x{byte:02X}>", type=Piece.BYTE), fresh()) for byte in range(256)]

    del proto.pieces[:]
    proto.pieces.extend(piece for piece, _ in entries)
    proto.trainer_spec.vocab_size = len(entries)
    proto.trainer_spec.byte_fallback = True
    proto.normalizer_spec.name = "identity"  # NFKC would turn ² into 2 and … into ...
    proto.normalizer_spec.precompiled_charsmap = b""
    ids = {piece.piece: index for index, piece in enumerate(proto.pieces)}
    config = TokenizerConfig(
        start=ids["<pad>"],
        end=ids["</s>"],
        prefixes={"de-en": (ids["<2en>"],), "en-de": (ids["<2de>"],)},
        knows_marks=True,
    )
    manifest = msgspec.structs.replace(
        t5.manifest,
        directions=tuple(config.prefixes),
        architecture=msgspec.structs.replace(t5.manifest.architecture, vocabulary=len(entries)),
        tokenizer=config,
    )
    weights = t5.network.state_dict()
    weights["source_embedding.weight"] = torch.stack([row for _, row in entries])
    tokenizer = PieceTokenizer(config, {"tokenizer.model": proto.SerializeToString()})
    return Model(manifest, tokenizer, assemble(manifest.architecture, weights))
