"""What three minutes of fine-tuning gain and forget, and how fast the loop is."""

import re
import time
from pathlib import Path

import torch

from desktop_mt.store.catalogue import Catalogue
from training_tools.benchmarks.common import DE_EN, bleu, product
from training_tools.benchmarks.speed import PEER_MODEL
from training_tools.bundled.corpora import read_raw


def usual_loop(corpus: Path) -> float:
    """Target tokens a second of transformers in fp32 with AdamW, in shuffled batches of 16."""
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(PEER_MODEL)
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(PEER_MODEL).train()
    optimiser, pairs = (
        torch.optim.AdamW(network.parameters()),
        read_raw(corpus / "domains/medical-train.de-en.tsv.gz"),
    )
    tokens, began = 0, 0.0
    for step in range(5):
        batch = pairs[16 * step : 16 * step + 16]
        sources = [f"translate German to English: {pair['de']}" for pair in batch]
        inputs = tokenizer(
            sources, text_target=[p["en"] for p in batch], padding=True, return_tensors="pt"
        )
        inputs["labels"][inputs["labels"] == tokenizer.pad_token_id] = -100
        network(**inputs).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        tokens, began = (
            (tokens + int((inputs["labels"] >= 0).sum()), began)
            if step
            else (0, time.perf_counter())
        )
    return tokens / (time.perf_counter() - began)


def run(corpus: Path, *, quick: bool) -> None:
    """`quick` does only the medical domain."""
    flores, shipped = (
        corpus / "dev/flores.de-en.tsv.gz",
        Catalogue().find("Standard").manifest.scores,
    )
    before = {score.direction: score.bleu for score in shipped if score.test_set == "flores"}
    for domain in ["medical"] if quick else ["medical", "it"]:
        train, test = (
            corpus / f"domains/{domain}-{part}.de-en.tsv.gz" for part in ("train", "test")
        )
        seconds = product("train", train, "--name", domain, "--minutes", 3).seconds
        print(
            f"{domain}, {seconds:.0f} s: BLEU {bleu(test)} → {bleu(test, DE_EN, '--model', domain)}"
        )
        for direction in DE_EN, DE_EN.reversed:
            after = bleu(flores, direction, "--model", domain)
            print(f"  flores {direction}: {before[str(direction)]} → {after}", flush=True)
    figures = re.findall(r"([\d.]+) minutes \(([\d,]+) target", Catalogue().find("medical").card)[0]
    ours, theirs = int(figures[1].replace(",", "")) / (60 * float(figures[0])), usual_loop(corpus)
    print(
        f"Target tokens a second: {ours:,.0f}, and transformers {theirs:,.0f} "
        f"({ours / theirs:.1f} times)"
    )
