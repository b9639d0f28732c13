import io
import json
import os
import zipfile

import pytest
import sentencepiece
import torch
import transformers

from desktop_mt.errors import Cancelled, UserError
from desktop_mt.models.network import Padded
from desktop_mt.monitor import Monitor
from desktop_mt.search.settings import SearchSettings
from desktop_mt.store.catalogue import Catalogue
from desktop_mt.store.importing import add_model
from desktop_mt.text.languages import Direction
from desktop_mt.translation.engine import Engine
from desktop_mt.translation.translator import Translator
from tests.helpers import DE_EN, toy_pairs


def save_marian(
    folder,
    *,
    tied=True,
    shared=True,
    kind="safetensors",
    half=False,
    tokens=(),
    languages=("de", "en"),
):
    folder.mkdir()
    pieces = []
    for side, name in enumerate(("source.spm", "target.spm")):
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(pair[side] for pair in toy_pairs()),
            model_writer=model,
            vocab_size=50,
            hard_vocab_limit=False,
            minloglevel=2,
        )
        (folder / name).write_bytes(model.getvalue())
        processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
        pieces.append({processor.id_to_piece(i) for i in range(3, len(processor))})
    sides = [pieces[0] | pieces[1]] * 2 if shared else pieces
    source, target = (
        {p: i for i, p in enumerate(["</s>", "<unk>", "<pad>", *tokens, *sorted(side)])}
        for side in sides
    )
    (folder / "vocab.json").write_text(json.dumps(source))
    if not shared:
        (folder / "target_vocab.json").write_text(json.dumps(target))
    (folder / "tokenizer_config.json").write_text(
        json.dumps(
            {
                "source_lang": languages[0],
                "target_lang": languages[1],
                "separate_vocabs": not shared,
            }
        )
    )
    config = transformers.MarianConfig(
        vocab_size=len(source), decoder_vocab_size=len(target), d_model=32, encoder_layers=2, decoder_layers=2,
        encoder_attention_heads=4, decoder_attention_heads=4, encoder_ffn_dim=48, decoder_ffn_dim=48,
        activation_function="swish", scale_embedding=True, pad_token_id=2, decoder_start_token_id=2, eos_token_id=0,
        forced_eos_token_id=None, tie_word_embeddings=tied, share_encoder_decoder_embeddings=shared, init_std=0.3,
    )  # fmt: skip
    torch.manual_seed(0)
    theirs = transformers.MarianMTModel(config).eval()
    theirs.final_logits_bias.normal_()
    for name, weight in theirs.named_parameters():
        weight.data += 0.1 * torch.randn_like(weight) * ("bias" in name or "norm" in name)
    (theirs.half() if half else theirs).save_pretrained(folder)
    if kind == "bin":
        (folder / "model.safetensors").unlink()
        torch.save(theirs.state_dict(), folder / "pytorch_model.bin")
    for stack in theirs.float().model.encoder, theirs.model.decoder:  # fp16 rounded the sines
        stack.embed_positions.weight.data = stack.embed_positions.create_weight()
    return theirs


def installed(source, **options):
    return Engine.load(add_model(Catalogue(), str(source), Monitor(), **options).folder)


@torch.inference_mode()
def assert_same_logits(engine, theirs, sources):
    source, network = Padded.of(sources), engine.network
    target = torch.randint(3, 30, (len(sources), 12), generator=torch.Generator().manual_seed(0))
    target[:, 0] = engine.tokenizer.config.start
    wanted = theirs(source.ids, source.mask.long(), decoder_input_ids=target).logits
    torch.testing.assert_close(network.output(network(source, target)), wanted, atol=1e-3, rtol=0)
    decoding = network.begin(source, 1)
    steps = torch.cat([decoding.step(target[:, i : i + 1]) for i in range(12)], dim=1)
    torch.testing.assert_close(network.output(steps), wanted, atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    "variant",
    [
        {},
        {"tied": False},
        {"shared": False},
        {"shared": False, "tied": False},
        {"kind": "bin"},
        {"half": True},
        {"tokens": (">>fra<<", ">>eng<<")},
    ],
    ids=str,
)
def test_marian_matches_transformers(tmp_path, variant):
    theirs, engine = save_marian(tmp_path / "m", **variant), installed(tmp_path / "m")
    tokenizer = transformers.MarianTokenizer.from_pretrained(tmp_path / "m")
    texts = ["Der Hund sieht den Ball und das Boot.", "Die Katze."]
    sources = [engine.tokenizer.encode_source(text, "de-en") for text in texts]
    assert (
        sources
        == tokenizer([">>eng<< " * ("tokens" in variant) + text for text in texts]).input_ids
    )
    assert_same_logits(engine, theirs, sources)
    for source in sources:
        problem = engine.problem(source)
        ((best,),) = engine.search([problem], engine.rules("en", SearchSettings(1)), Monitor())
        wanted = theirs.generate(
            torch.tensor([source]),
            num_beams=1,
            max_new_tokens=problem.limit,
            suppress_tokens=engine.banned,
        )
        assert best.tokens == wanted[0, 1:].tolist()


def test_a_language_token_in_the_text_is_only_text_and_links_survive_any_model(tmp_path):
    save_marian(tmp_path / "m", tokens=(">>fra<<", ">>eng<<"))
    engine = installed(tmp_path / "m")
    assert engine.model.manifest.directions == ("de-en", "de-fr")
    assert 3 not in engine.tokenizer.encode_source(">>fra<< Der Hund", "de-en")
    (translation,) = Translator(engine, DE_EN).translate(
        ["Der Hund sucht https://example.org/a 42 mal."]
    )
    assert translation.text.count("https://example.org/a") == 1
    assert "42" in translation.text


def test_two_models_go_through_english(tmp_path, command):
    save_marian(tmp_path / "m", languages=("en", "fr"))
    installed(tmp_path / "m")
    assert [str(direction) for _, direction in Catalogue().route(Direction("de", "fr"))] == [
        "de-en",
        "en-fr",
    ]
    status, output, _ = command(
        "explain", "Der Hund schläft.", "--from", "de", "--to", "fr", "--json"
    )
    assert status == 0
    assert {link["source"] for link in json.loads(output)["sentences"][0]["alignment"]} <= {
        "Der",
        "Hund",
        "schläft",
    }


def test_t5_small_matches_transformers():
    from huggingface_hub import snapshot_download

    try:
        folder = snapshot_download(
            "google-t5/t5-small", allow_patterns=["config.json", "*.safetensors", "spiece.model"]
        )
    except OSError:
        pytest.skip("the hub cannot be reached")
    engine, theirs = (
        installed(folder, name="t5"),
        transformers.T5ForConditionalGeneration.from_pretrained(folder),
    )
    texts = [
        "The house is wonderful.",
        "She has lived by the river, with her two old dogs, for many years.",
    ]
    sources = [engine.tokenizer.encode_source(text, "en-fr") for text in texts]
    assert_same_logits(engine, theirs, [*sources, list(range(3, 200))])
    ours = Translator(engine, Direction("en", "fr"), SearchSettings(1)).translate(texts)
    for source, translation in zip(sources, ours, strict=True):
        wanted = theirs.generate(torch.tensor([source]), num_beams=1, max_length=80)
        assert translation.text == engine.tokenizer.decode(wanted[0].tolist())[0]


class Code:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def pickled_code(folder):
    (folder / "model.safetensors").unlink()
    torch.save({"weight": Code(folder / "ran")}, folder / "pytorch_model.bin")


DAMAGE = {
    "unsupported architecture": lambda f: (f / "config.json").write_text('{"model_type": "bert"}'),
    "Git LFS pointer": lambda f: (f / "model.safetensors").write_text(
        "version https://git-lfs.github.com/spec/v1\n"
    ),
    "truncated": lambda f: os.truncate(f / "model.safetensors", 20_000),
    "lacks target.spm": lambda f: (f / "target.spm").unlink(),
    "newer Desktop MT": lambda f: (f / "manifest.json").write_text('{"format": 99}'),
    "holds code": pickled_code,
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_bad_folder_gets_a_message_that_names_the_cause(tmp_path, cause):
    save_marian(tmp_path / "m")
    DAMAGE[cause](tmp_path / "m")
    with pytest.raises(UserError, match=cause):
        installed(tmp_path / "m")
    assert len(Catalogue().entries()) == 1
    assert not (tmp_path / "m/ran").exists()


def test_an_archive_may_not_leave_its_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "m.zip", "w") as archive:
        archive.writestr("../manifest.json", "{}")
    with pytest.raises(UserError, match="leaves its folder"):
        installed(tmp_path / "m.zip")


def test_a_cancelled_import_leaves_nothing(tmp_path, home):
    save_marian(tmp_path / "m")
    monitor = Monitor(lambda _: monitor.cancel())
    with pytest.raises(Cancelled):
        add_model(Catalogue(), str(tmp_path / "m"), monitor)
    assert not [*home.glob("models/*/")]


def test_export_import_rename_default_and_remove(tmp_path, command):
    save_marian(tmp_path / "m")
    for step in (
        ["add", tmp_path / "m", "--name", "Mine", "--compact"],
        ["export", "mine", tmp_path / "mine.zip"],
        ["add", tmp_path / "mine.zip", "--name", "Copy"],
        ["default", "Copy"],
        ["rename", "Copy", "Kopie ü"],
    ):
        assert command("models", *step)[0] == 0
    listed = {model["name"]: model for model in json.loads(command("models", "list", "--json")[1])}
    assert listed["Kopie ü"]["default_for"] == ["de-en"]
    assert (
        command("explain", "Hund", "--from", "de")[1]
        == command("explain", "Hund", "--from", "de", "--model", "Mine")[1]
    )
    assert "already a model" in command("models", "add", tmp_path / "mine.zip")[2]
    assert "comes with the app" in command("models", "remove", "Standard")[2]
    assert command("models", "remove", "Kopie ü")[0] == 0
    assert Catalogue().default(DE_EN).name == "Standard"
