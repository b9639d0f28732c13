import pytest
import torch

from desktop_mt.models import int8, transformer
from desktop_mt.models.network import Padded
from tests.helpers import CONFIGS, random_network

SOURCES = [[3, 4, 5, 6, 7, 1], [8, 9, 1]]


@pytest.mark.parametrize("name", CONFIGS)
@torch.inference_mode()
def test_padding_and_cached_steps_change_nothing(name):
    network, target = random_network(name), torch.randint(20, (2, 40))
    together = network(Padded.of(SOURCES), target)
    torch.testing.assert_close(
        together[1:], network(Padded.of(SOURCES[1:]), target[1:]), atol=1e-4, rtol=0
    )
    decoding = network.begin(Padded.of(SOURCES), 1)
    decoding.feed(target[:, :3])
    steps = torch.cat([decoding.step(target[:, i : i + 1]) for i in range(3, 40)], dim=1)
    torch.testing.assert_close(steps, together[:, 3:], atol=1e-4, rtol=0)


@pytest.mark.skipif(not int8.int8_is_fast(), reason="this processor runs in fp32")
@pytest.mark.parametrize("vnni", [False, int8._has_vnni()])
def test_8_bit_products_are_close_and_rows_are_independent(monkeypatch, vnni):
    monkeypatch.setattr(int8, "_has_vnni", lambda: vnni)
    monkeypatch.setattr(int8, "CALLS_BEFORE_PACKING", 1)
    torch.manual_seed(0)
    weight, bias, rows = torch.randn(96, 64), torch.randn(96), torch.randn(5, 64)
    rows[0] *= 1000
    rows[2] = 0
    layer = int8.Int8Linear(*int8.quantise(weight), bias)
    first, packed, exact = layer(rows), layer(rows), rows @ weight.T + bias
    assert ((first - exact).norm(dim=1) <= 0.03 * exact.norm(dim=1)).all()
    torch.testing.assert_close(packed, first)
    torch.testing.assert_close(layer(rows[1:2]), first[1:2])
    mostly_zeros = torch.eye(1, 64) * 50
    summing = int8.Int8Linear(*int8.quantise(torch.ones(4, 64)), None)
    torch.testing.assert_close(summing(mostly_zeros), torch.full((1, 4), 50.0), rtol=0.01, atol=0)


def test_random_rounding_keeps_small_changes_on_average():
    weight = torch.zeros(1, 20_000) + 0.2
    weight[0, 0] = 127
    assert int8.quantise(weight)[0][0, 1:].float().mean() == 0
    assert int8.quantise(weight, at_random=True)[0][0, 1:].float().mean() == pytest.approx(
        0.2, abs=0.02
    )


@pytest.mark.parametrize("name", CONFIGS)
@torch.inference_mode()
def test_a_beam_that_is_reordered_and_thinned_still_matches_teacher_forcing(name, monkeypatch):
    monkeypatch.setattr(transformer, "ENCODED_AT_ONCE", 7)
    network, sources = random_network(name), [*SOURCES, [5, 1], [9, 8, 7, 6, 1]]
    decoding, written = network.begin(Padded.of(sources), 3), torch.zeros(4, 3, 0, dtype=torch.long)
    for step in range(30):
        if step == 12:
            staying = torch.tensor([3, 1])
            decoding.keep(staying)
            sources, written = [sources[row] for row in staying], written[staying]
        parents, tokens = torch.randint(3, written.shape[:2]), torch.randint(20, written.shape[:2])
        decoding.reorder(parents)
        written = torch.cat([written.take_along_dim(parents[..., None], 1), tokens[..., None]], 2)
        states = decoding.step(tokens)
    for place in range(3):
        forced = network(Padded.of(sources), written[:, place])
        torch.testing.assert_close(states[:, place], forced[:, -1], atol=1e-4, rtol=0)
