"""How well `select` finds medical pairs in a mix, and whether training on them pays."""

import random
from pathlib import Path

from desktop_mt import paths
from desktop_mt.text.tidying import tidy
from training_tools.benchmarks.common import DE_EN, bleu, product, write_pairs
from training_tools.bundled.corpora import read_raw

BERT = "google-bert/bert-base-multilingual-cased"


def run(corpus: Path, *, quick: bool) -> None:
    """It asks for as many pairs as are medical. `quick` leaves out BERT and training."""
    folder, names = (
        paths.data_folder(),
        ["domains/medical-test", "domains/it-test", "train/wmt-news"],
    )
    medical, software, news = (read_raw(corpus / f"{name}.de-en.tsv.gz")[:2000] for name in names)
    mix = write_pairs(folder / "mix.tsv", [*medical, *software, *news])
    usable = [line.split("\t") for line in product("corpus", mix).output.splitlines()]
    wanted = {tidy(pair["de"]) for pair in medical}
    count = sum(source in wanted for source, _ in usable)
    outside = read_raw(corpus / "domains/medical-train.de-en.tsv.gz")
    (folder / "sample.txt").write_text(
        "\n\n".join(pair["de"] for pair in outside[:100]), encoding="utf-8"
    )
    for encoder in ["Standard"] if quick else [BERT, "Standard"]:
        ran = product(
            "select", mix, "--like", folder / "sample.txt", "--top", count, "--encoder", encoder
        )
        chosen = [line.split("\t") for line in ran.output.splitlines()]
        precision = sum(source in wanted for source, _ in chosen) / count
        print(
            f"{encoder}: {precision:.1%} of {count:,} are medical ({ran.seconds:.0f} s)", flush=True
        )
    if quick:
        return
    # Test sets are never trained on, so this part repeats the mix with the domains' training files.
    software = read_raw(corpus / "domains/it-train.de-en.tsv.gz")[:2000]
    pool, test = (
        [*outside[1000:3000], *software, *news],
        write_pairs(folder / "test.tsv", outside[100:700]),
    )
    ran = product("select", write_pairs(mix, pool), "--like", folder / "sample.txt", "--top", 2000)
    selected = [dict(zip(DE_EN, line.split("\t"), strict=True)) for line in ran.output.splitlines()]
    for name, part in ("selected", selected), ("random", random.Random(0).sample(pool, 2000)):
        product("train", write_pairs(folder / "part.tsv", part), "--name", name, "--minutes", 1)
        print(f"A minute on the {name} part: BLEU {bleu(test, DE_EN, '--model', name)}", flush=True)
