"""The tiles that matmul and attention pick fit every card, and are never timed."""

from types import SimpleNamespace
from unittest import mock

import pytest
import torch

from snippets import ops, runtime, triton_hooks
from snippets.compiling import compiler
from snippets.ops import _attention, _cards, _linear, _matmul
from tests.matmul_support import matmul_precision
from tests.support import meta

# test_compiles.py compiles `launches` for each, and checks its shared memory.
TARGETS = list(compiler.TARGETS)


def launches():
    half = torch.float16
    for side in (4096, 1152, 768, 256):  # one for each tile that can be picked
        x = meta(side, side, dtype=half)
        _linear.launch(x, x, x[0], "relu", True)
    for side in (4096, 256):
        x = meta(1, side, side, dtype=half).expand(2, -1, -1)  # aligned, by pointer
        _matmul.launch(x, x)
    for rows in (3072, 768):  # K is split
        _matmul.launch(meta(8192, rows, dtype=half).T, meta(8192, 768, dtype=half))
    _matmul.launch(meta(1535, 1535), meta(1535, 1535))  # padded
    x = meta(3072, 3072, dtype=half)
    _linear.launch(x, x, x[0], None, False)  # on a Hopper card, in strips
    _linear.launch(x[:, :768], x[:, :768], x[0], "silu", True)  # and in turns
    x = meta(4096, 4096, dtype=torch.float32)
    _matmul.launch(x, x)
    with matmul_precision("high"):
        _matmul.launch(x, x)
    # The largest head of each kind that has tiles of its own.
    for size, dtype in [(64, half), (128, half), (256, half), (256, torch.float32)]:
        q = meta(1, 4, 4096, size, dtype=dtype)
        out, log_total = _attention.launch(q, q, q, False, 0.1)
        _attention.launch_backward(q, q, q, out, log_total, q, False, 0.1)


def as_card(backend, arch):
    target = SimpleNamespace(backend=backend, arch=arch)
    return triton_hooks.active_driver(mock.Mock(get_current_target=lambda: target))


@pytest.mark.parametrize(
    ("backend", "arch", "family", "by_descriptor"),
    [
        ("cuda", 75, "turing", False),
        ("cuda", 80, "a100", False),
        ("cuda", 86, "consumer", False),
        ("cuda", 89, "consumer", False),
        ("cuda", 90, "hopper", True),
        ("cuda", 120, "consumer", True),
        ("hip", "gfx1100", "amd", False),
    ],
)
def test_the_family_of_a_card(monkeypatch, backend, arch, family, by_descriptor):
    monkeypatch.setattr(runtime, "INTERPRETED", False)
    with as_card(backend, arch):
        assert (_cards.family(), _cards.has_copy_engine()) == (family, by_descriptor)


def test_the_owner_of_a_t4_is_told_why_it_is_slow(monkeypatch):
    monkeypatch.setattr(runtime, "INTERPRETED", False)
    with as_card("cuda", 75), pytest.warns(UserWarning, match="no tensor cores"):
        _cards.prepare(meta(1))


def test_bfloat16_is_refused_on_a_t4(monkeypatch):
    monkeypatch.setattr(runtime, "INTERPRETED", False)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (7, 5))
    x = mock.Mock(torch.Tensor, layout=torch.strided, dtype=torch.bfloat16)
    x.is_nested, x.is_meta, x.is_cuda = False, False, True
    for call in (ops.matmul, ops.linear, lambda q, k: ops.attention(q, k, k)):
        with pytest.raises(TypeError, match=r"needs compute capability 8\.0"):
            call(x, x)


@pytest.mark.interpreter
def test_new_lengths_and_batch_sizes_are_neither_tuned_nor_compiled():
    """The compiler has no card to time on, so an autotuner would raise here."""
    code = """
from tests.ops.test_cards import _attention, _linear, meta
for batch in range(1, 9):
    for n in range(1000, 5000, 333):
        _linear.launch(meta(batch * n, 768), meta(3072, 768), meta(3072), "relu", False)
        q = meta(batch, 12, n, 64)
        _attention.launch(q, q, q, True, 0.1)
"""
    names = [one.name for one in compiler.compile_launches(code)]
    assert names == ["fused_kernel", "forward_kernel", "turns_kernel", "team_kernel"]
