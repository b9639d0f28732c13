"""Sentence vectors, and the choice of the pairs that resemble a sample."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch

from desktop_mt import machine
from desktop_mt.corpus.reading import read_corpus
from desktop_mt.documents.files import open_document
from desktop_mt.documents.inline import plain_text
from desktop_mt.errors import UserError
from desktop_mt.monitor import Monitor
from desktop_mt.results import Matrix
from desktop_mt.text.detection import detect_language
from desktop_mt.text.languages import Direction
from desktop_mt.text.sentences import blocks, sentence_spans
from desktop_mt.text.tidying import tidy
from desktop_mt.translation.engine import Engine

LONGEST_INPUT = 128
"""Tokens. A vector stands for the start of a longer line."""
PENALTY = 1.0
ROUNDS = 3

Encoder = Callable[[Sequence[str], Monitor], Matrix]


def model_encoder(engine: Engine, direction: Direction) -> Encoder:
    """A GRU's final state, or the mean of a Transformer's encoder states."""

    def encode(texts: Sequence[str], monitor: Monitor) -> Matrix:
        sources = [engine.tokenizer.encode_source(tidy(text), str(direction)) for text in texts]
        vectors = engine.vectors([source[:LONGEST_INPUT] for source in sources], monitor)
        width = engine.model.manifest.architecture.width
        return np.array(vectors, dtype=np.float32).reshape(len(texts), width)

    return encode


def bert_encoder(name: str) -> Encoder:
    """The [CLS] vector of a BERT in a folder or on the hub."""
    try:
        import transformers  # an optional extra
    except ImportError as error:
        raise UserError(
            'A BERT encoder needs the optional extra: run pip install ".[bert]" in the '
            "project's folder. The packaged app does not include it."
        ) from error
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        network = transformers.AutoModel.from_pretrained(name, trust_remote_code=False).eval()
    except (OSError, ValueError) as error:
        cause = "it is no BERT folder" if Path(name).exists() else "check the name and the network"
        raise UserError(f"The encoder {name} cannot be loaded: {cause}.") from error
    network.to(machine.training_dtype(torch.device("cpu")))
    tokenize = partial(
        tokenizer, padding=True, truncation=True, max_length=LONGEST_INPUT, return_tensors="pt"
    )

    @torch.inference_mode()
    def encode(texts: Sequence[str], monitor: Monitor) -> Matrix:
        order = np.argsort([len(text) for text in texts])
        vectors = np.zeros((len(texts), network.config.hidden_size), dtype=np.float32)
        for first in range(0, len(texts), 32):
            monitor.report(first / len(texts))
            batch = order[first : first + 32]
            states = network(**tokenize([texts[index] for index in batch])).last_hidden_state
            vectors[batch] = states[:, 0].float().numpy()
        return vectors

    return encode


def read_sample(path: Path, direction: Direction) -> tuple[int, list[str]]:
    """Which side of the pairs a document's language is on, and its sentences."""
    if path.suffix.lower() in (".tsv", ".csv", ".tmx", ".gz"):
        return 0, [source for source, _ in read_corpus([path], *direction).pairs]
    document = open_document(path)
    text = "\n\n".join(map(plain_text, document.paragraphs))
    side = int(detect_language(text, direction) == direction.target)
    sentences = [
        text[offset + start : offset + end]
        for offset, stop in blocks(text)
        for start, end in sentence_spans(text[offset:stop], direction[side])
    ]
    if not sentences:
        raise UserError(f"{path.name} has no sentences to go by.")
    return side, sentences


def most_like(
    sample: Sequence[str], corpus: Sequence[str], count: int, encode: Encoder, monitor: Monitor
) -> list[int]:
    """The indices of the corpus's sentences that are most like the sample, the best first."""
    vectors = encode([*sample, *corpus], monitor)
    return rank(vectors[: len(sample)], vectors[len(sample) :], count)[:count].tolist()


def rank(sample: Matrix, corpus: Matrix, count: int) -> np.ndarray:
    """Logistic regression of the sample against the corpus.

    The corpus holds the very sentences that are sought, so each further round takes the best of
    them out of the negatives.
    """
    features = torch.from_numpy(np.concatenate([sample, corpus]))
    features = (features - features.mean(0)) / (features.std(0) + 1e-6)
    features = torch.nn.functional.normalize(features, dim=1)
    positive = torch.arange(len(features)) < len(sample)
    negative = ~positive
    for _ in range(ROUNDS):
        scores = _fit(features, positive, negative)[len(sample) :]
        order = scores.argsort(descending=True, stable=True)
        negative = ~positive
        negative[len(sample) + order[: min(count, len(corpus) // 2)]] = False
    return order.numpy()


def _fit(features: torch.Tensor, positive: torch.Tensor, negative: torch.Tensor) -> torch.Tensor:
    """Newton's method, with both classes weighted equally. Returns each row's logit."""
    rows = torch.nn.functional.pad(features, (0, 1), value=1.0)
    shares = positive / positive.sum() + negative / negative.sum()
    penalty = PENALTY / positive.sum()
    weights = torch.zeros(rows.shape[1])
    for _ in range(6):
        predicted = (rows @ weights).sigmoid()
        gradient = rows.T @ (shares * (predicted - positive.float())) + penalty * weights
        curvature = (rows.T * (shares * predicted * (1 - predicted))) @ rows
        weights -= torch.linalg.solve(curvature + penalty * torch.eye(len(weights)), gradient)
    return rows @ weights
