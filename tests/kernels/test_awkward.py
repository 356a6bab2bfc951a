import faulthandler

import pytest
import torch

from snippets.compiling import compiler
from snippets.kernels.awkward import planned
from snippets.kernels.awkward.padding import resize_rows
from snippets.kernels.awkward.planned import follow, matmul_planned, tiles_that_fit
from snippets.kernels.awkward.planning import HOPPER_TILES, plan, plans
from snippets.kernels.awkward.split_k import matmul_split_k
from snippets.kernels.awkward.stream_k import matmul_stream_k, share_of_tail
from snippets.kernels.awkward.strips import STRIP_TILES, matmul_strips
from snippets.kernels.matmul.shapes import Tiles
from tests.matmul_support import HALVES, check_product, exact_product, small_integers
from tests.support import LAYOUTS, assert_close, meta, randn

HALF, SMALL = HALVES[-1], Tiles(16, 16, 16)
SWEEP = range(1024, 8193, 256)
EVERY_TILE = (*HOPPER_TILES, *STRIP_TILES)
SCHEDULES = {
    "strips": lambda a, b: matmul_strips(a, b, Tiles(16, 48, 16)),
    "split-K": lambda a, b: matmul_split_k(a, b, 3, SMALL),
    "stream-K": lambda a, b: matmul_stream_k(a, b, SMALL, programs=5),
}


def launch_each_schedule(choices):
    for tiles in choices:
        for one in plans(256, 256, 4096, 132, tiles):
            follow(one, meta(256, 4096), meta(4096, 256))


def launches():
    """The first and last tiles take the most shared memory, each of its kind."""
    launch_each_schedule([tiles_that_fit()[0], tiles_that_fit()[-1]])
    matmul_strips(meta(256, 4096), meta(4096, 256))
    resize_rows(meta(4095, 4095), 4096)


def integers(M, N, K):
    return small_integers(M, K, dtype=HALF), small_integers(K, N, dtype=HALF)


@pytest.fixture
def time_limit():
    """Python cannot interrupt a wait for the card, so a deadlock ends the process."""
    faulthandler.dump_traceback_later(90, exit=True, file=2)
    yield
    faulthandler.cancel_dump_traceback_later()


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("name", SCHEDULES)
def test_ragged_tiles_on_every_side(name, dtype):
    a, b = randn(19, 72, dtype=dtype), randn(72, 56, dtype=dtype)
    check_product(SCHEDULES[name](a, b), a, b)


@pytest.mark.parametrize("name", SCHEDULES)
def test_transposed_operands(name):
    a, b = (x.T.contiguous().T for x in integers(24, 40, 40))
    assert torch.equal(SCHEDULES[name](a, b), exact_product(a, b))


@pytest.mark.parametrize("name", SCHEDULES)
def test_the_parts_are_kept_in_float32(name):
    a, b = (x.fill_(1) for x in integers(8, 8, 96))
    b[0], b[-1] = 4096, -4096  # in 16 bits, 4096 + 1 is 4096
    assert (SCHEDULES[name](a, b) == 94).all()


@pytest.mark.parametrize("n_parts", [1, 2, 4, 5, 99])
def test_split_k_with_any_number_of_parts(n_parts):
    a, b = integers(5, 12, 72)
    b = b.T.contiguous().T
    assert torch.equal(matmul_split_k(a, b, n_parts, SMALL), exact_product(a, b))


# Three tiles: no tail, a tail after a wave, pieces of two tiles, idle programs.
@pytest.mark.parametrize("programs", [1, 2, 3, 4, 5, 7, 20])
def test_stream_k_with_any_number_of_programs(programs, time_limit):
    a, b = integers(16, 48, 104)
    assert torch.equal(matmul_stream_k(a, b, SMALL, programs), exact_product(a, b))


def test_the_shares_cover_the_tail_and_none_is_longer_than_a_tile():
    for tail in range(132):
        for steps in (1, 3, 40, 1000):
            share = share_of_tail(tail, steps, 132)
            assert 132 * share >= tail * steps and steps / 4 <= share <= steps


@pytest.mark.parametrize("width", [0, 5, 7, 64, 600])
@pytest.mark.parametrize("layout", ["contiguous", "reversed", "padded"])
def test_rows_are_cut_or_padded_with_zeros(layout, width):
    x = LAYOUTS[layout](randn(5, 7, dtype=HALF))
    out = resize_rows(x, width)
    assert torch.equal(out, torch.nn.functional.pad(x, (0, width - 7)))


@pytest.mark.parametrize("sizes", [(15, 21, 33), (16, 24, 32), (1, 1, 1), (8, 9, 8)])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_planned_takes_any_strides(layout, sizes):
    a, b = map(LAYOUTS[layout], integers(*sizes))
    c = matmul_planned(a, b)
    assert c.is_contiguous() and torch.equal(c, exact_product(a, b))


@pytest.mark.parametrize("sizes", [(0, 8, 8), (8, 0, 8), (8, 8, 0)])
def test_planned_takes_empty_matrices(sizes):
    a, b = integers(*sizes)
    assert torch.equal(matmul_planned(a, b), exact_product(a, b))


def test_only_what_is_unaligned_is_copied(monkeypatch):
    widths = []
    noting = lambda x, *rest: widths.append(rest[0]) or resize_rows(x, *rest)
    monkeypatch.setattr(planned, "resize_rows", noting)
    for sizes, expected in [
        ((15, 8, 8), []),
        ((8, 8, 15), [64]),
        ((8, 15, 8), [64, 15]),
    ]:
        widths.clear()
        matmul_planned(*integers(*sizes))
        assert widths == expected


def test_each_plan_can_be_followed():
    a, b = integers(16, 16, 64)
    every = [p for t in (SMALL, Tiles(16, 48, 16)) for p in plans(16, 16, 64, 4, t)]
    assert {one.schedule for one in every} == {"whole tiles", *SCHEDULES}
    for one in every:
        assert torch.equal(follow(one, a, b), exact_product(a, b))


@pytest.mark.parametrize(
    ("sizes", "sms", "schedule", "width"),
    [
        ((4096,) * 3, 132, "whole tiles", 256),
        ((1536,) * 3, 132, "strips", 160),
        ((3072,) * 3, 132, "strips", 192),
        ((3072,) * 3, 144, "whole tiles", 256),  # two waves exactly
        ((5120,) * 3, 132, "stream-K", 256),
        ((768, 768, 16384), 132, "split-K", 256),
    ],
)
def test_the_plan_follows_the_shape_and_the_card(sizes, sms, schedule, width):
    chosen = plan(*sizes, sms, EVERY_TILE)
    assert (chosen.schedule, chosen.tiles.n) == (schedule, width)


def test_a_plan_that_may_not_split_needs_no_parts():
    assert plan(768, 768, 16384, 132, may_split=False).schedule == "whole tiles"


@pytest.mark.parametrize("sms", [78, 114, 132, 148])
def test_no_plan_costs_less_than_an_even_share_of_the_work(sms):
    for n in SWEEP:
        assert plan(n, n, n, sms).cost >= n**3 / (128 * 256 * 64) / sms


def test_bad_input_is_refused():
    a, b = integers(8, 8, 8)
    long = meta(8, 2**27), meta(2**27, 8)
    for call, message in [
        (lambda: matmul_strips(a, b, Tiles(16, 64)), "two different powers"),
        (lambda: matmul_strips(a, b, Tiles(16, 112)), "two different powers"),
        (lambda: matmul_split_k(a, b, 0), "n_parts"),
        (lambda: matmul_stream_k(a, b, programs=0), "programs"),
        (lambda: matmul_stream_k(*long, SMALL, 4096), "too many steps"),
        (lambda: matmul_planned(a, b[1:]), "cannot multiply"),
        (lambda: resize_rows(a[0], 8), "matrix"),
        (lambda: plan(8, 8, 8, 0), "at least 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    for matmul in SCHEDULES.values():
        with pytest.raises(ValueError, match="16-byte"):
            matmul(*integers(9, 8, 9))


@pytest.mark.full
def test_every_plan_fits_an_h100_and_does_not_spill():
    code = f"import {__name__} as tests\ntests.launch_each_schedule(tests.EVERY_TILE)"
    compiled = compiler.compile_launches(code)
    assert len(compiled) > len(HOPPER_TILES)
    for one in compiled:
        assert one.shared_bytes <= compiler.TARGETS["sm_90"].shared_limit, one.constants
        assert one.spilled_bytes == 0, one.constants


@pytest.mark.gpu
@pytest.mark.parametrize(
    "sizes",
    [
        *((n,) * 3 for n in (1536, 3072, 4095, 5120)),
        (768, 768, 16384),
        (16, 4096, 4096),
    ],
    ids=lambda sizes: "x".join(map(str, sizes)),
)
def test_planned_at_a_real_size(sizes, time_limit):
    a, b = integers(*sizes)
    assert torch.equal(matmul_planned(a, b), exact_product(a, b))


@pytest.mark.gpu
def test_ragged_strips_of_a_transposed_weight():
    a, b = randn(3000, 1032, dtype=HALF), randn(3080, 1032, dtype=HALF).T
    tiles = STRIP_TILES[1] if tiles_that_fit() == HOPPER_TILES else None
    check_product(matmul_strips(a, b, tiles), a, b)


@pytest.mark.gpu
@pytest.mark.parametrize("programs", [None, 7, 1000])
def test_stream_k_never_reads_a_part_too_soon(programs, time_limit):
    """The inputs alternate, so that a part left by the call before would be wrong."""
    pairs = [integers(3280, 3312, 1040) for _ in range(2)]
    expected = [exact_product(a, b) for a, b in pairs]
    for turn in range(100):
        c = matmul_stream_k(*pairs[turn % 2], programs=programs)
        assert torch.equal(c, expected[turn % 2])


@pytest.mark.gpu
@pytest.mark.parametrize(
    "sizes", [(3328,) * 3, (768, 768, 16384)], ids=["tail", "long"]
)
def test_the_same_bits_every_time_and_in_a_graph(sizes, time_limit):
    M, N, K = sizes
    a, b = randn(M, K, dtype=HALF), randn(K, N, dtype=HALF)
    first = matmul_planned(a, b)
    assert_close(first, a.double() @ b.double(), scale=K**0.5 / 16)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        again = matmul_planned(a, b)
    for _ in range(50):
        again.zero_()
        graph.replay()
        assert torch.equal(again, first)
