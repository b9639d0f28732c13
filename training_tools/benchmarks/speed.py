"""Us, CTranslate2 and transformers on the same sentences, English to German, text in and text out.

The peers run t5-small, which has the bundled model's shape.
"""

import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from desktop_mt import machine
from desktop_mt.scores import score
from desktop_mt.search.settings import SearchSettings
from desktop_mt.store.catalogue import Catalogue
from desktop_mt.text.languages import Direction
from desktop_mt.translation.engine import Engine
from desktop_mt.translation.translator import Translator
from training_tools.bundled.corpora import Pair, read_raw

PEER_MODEL, PROMPT = "google-t5/t5-small", "translate English to German: "
DIRECTION = Direction("en", "de")
SENTENCES, ONE_BY_ONE, FOR_TRANSFORMERS, WARM_UP = 500, 30, 32, 60

Translate = Callable[[Sequence[str], int], list[str]]


def ours(engine: Engine, texts: Sequence[str], beam: int) -> list[str]:
    return [t.text for t in Translator(engine, DIRECTION, SearchSettings(beam)).translate(texts)]


def ctranslate2_with(workers: int, threads: int, batch: int) -> Translate:
    import ctranslate2
    from huggingface_hub import hf_hub_download
    from sentencepiece import SentencePieceProcessor

    folder = Path("runs/ctranslate2-t5-small")
    if not folder.exists():
        ctranslate2.converters.TransformersConverter(PEER_MODEL).convert(
            str(folder), quantization="int8"
        )
    pieces = SentencePieceProcessor(model_file=hf_hub_download(PEER_MODEL, "spiece.model"))
    peer = ctranslate2.Translator(
        str(folder), compute_type="int8", inter_threads=workers, intra_threads=threads
    )

    def translate(texts: Sequence[str], beam: int) -> list[str]:
        sources = [[*pieces.encode_as_pieces(PROMPT + text), "</s>"] for text in texts]
        results = peer.translate_batch(sources, beam_size=beam, max_batch_size=batch)
        return [pieces.decode(result.hypotheses[0]) for result in results]

    return translate


def transformers_fp32() -> Translate:
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(PEER_MODEL)
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(PEER_MODEL)

    def translate(texts: Sequence[str], beam: int) -> list[str]:
        machine.use_threads(machine.cores())
        inputs = tokenizer([PROMPT + text for text in texts], padding=True, return_tensors="pt")
        outputs = network.generate(**inputs, num_beams=beam, max_length=200)
        return tokenizer.batch_decode(outputs, skip_special_tokens=True)

    return translate


def _throughput(
    translate: Translate, pairs: Sequence[Pair], warm_up: Sequence[Pair], beam: int
) -> tuple[float, float]:
    """Words a second, and BLEU."""
    sources = [pair["en"] for pair in pairs]
    translate([pair["en"] for pair in warm_up], beam)
    began = time.perf_counter()
    texts = translate(sources, beam)
    speed = len(" ".join(sources).split()) / (time.perf_counter() - began)
    return speed, score(texts, [pair["de"] for pair in pairs], "de").bleu


def _latency(translate: Translate, pairs: Sequence[Pair], beam: int) -> float:
    times = []
    for pair in pairs:
        began = time.perf_counter()
        translate([pair["en"]], beam)
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times)


def run(corpus: Path, *, quick: bool) -> None:
    """`quick` leaves out transformers, and tries only the peer's settings that usually win."""
    news = read_raw(corpus / "dev/news-from-english.de-en.tsv.gz")
    pairs, warm_up = news[::4][:SENTENCES], news[2::4][:WARM_UP]
    singles, cores = pairs[:: len(pairs) // ONE_BY_ONE][:ONE_BY_ONE], machine.cores()
    us = partial(ours, Engine.load(Catalogue().route(DIRECTION)[0][0].folder))
    layouts = (
        [(cores, 1, 32)]
        if quick
        else [(cores, 1, 16), (cores, 1, 32), (cores, 1, 64), (1, cores, 64)]
    )
    print("| Measure | Desktop MT | CTranslate2 int8 | Ratio | BLEU, ours and theirs |")
    print("| --- | --- | --- | --- | --- |")
    for beam in 1, 4:
        speed, bleu = _throughput(us, pairs, warm_up, beam)
        (peer, peer_bleu), layout = max(
            (_throughput(ctranslate2_with(*each), pairs, warm_up, beam), each) for each in layouts
        )
        print(
            f"| Many sentences, beam {beam} | {speed:,.0f} words/s | {peer:,.0f} words/s "
            f"(workers, threads, batch: {layout}) | {speed / peer:.2f} | {bleu:.1f}, "
            f"{peer_bleu:.1f} |"
        )
        own = _latency(us, singles, beam)
        peer = min(
            _latency(ctranslate2_with(1, threads, 1), singles, beam) for threads in {1, cores}
        )
        print(
            f"| One sentence, beam {beam} | {own:.0f} ms | {peer:.0f} ms | {peer / own:.2f} | |",
            flush=True,
        )
    if not quick:
        slow = transformers_fp32()
        speed, latency = (
            _throughput(slow, pairs[:FOR_TRANSFORMERS], warm_up[:2], 1)[0],
            _latency(slow, singles[:7], 1),
        )
        print(
            f"\ntransformers in fp32, greedy: {speed:,.0f} words/s, and {latency:.0f} ms "
            f"for one sentence."
        )
