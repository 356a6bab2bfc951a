"""Print whether Triton's launcher in C gets from a replay what Triton would give it.

Kernels are compiled for an H100 and the C is a mock, so this needs no GPU.
"""

import os
from unittest import mock

os.environ["TRITON_INTERPRET"] = "0"

import torch
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia import driver as nvidia

from snippets import torch_hooks, triton_hooks
from snippets.kernels.gluon_matmul.turns import matmul_turns
from snippets.ops import _add, _matmul, recording

calls = []


class InC:
    def __call__(self, *args):
        calls.append(plain(args))


def plain(value):
    if isinstance(value, tuple | list):
        return [plain(part) for part in value]
    if isinstance(value, torch.Tensor):
        return value.data_ptr()
    return None if type(value).__name__ in ("LazyDict", "HookChain") else value


def stand_in():
    encode = lambda *args: repr(plain(args))
    utils = mock.Mock(
        launch=InC(),
        load_binary=lambda *_: (1, 2, 32, 0, 1024),
        get_device_properties=lambda _: {"max_shared_mem": 2**20},
        fill_tma_descriptor=encode,
        fill_tma_descriptor_tiled=encode,
    )
    return mock.Mock(
        utils=utils,
        launcher_cls=nvidia.CudaLauncher,
        get_current_target=lambda: GPUTarget("cuda", 90, 32),
        get_current_device=lambda: 0,
        get_current_stream=lambda device: 77,
    )


def compare(launch, *make):
    """The results are made once, so that every call sees the same addresses."""
    recorded_on, x = ([one() for one in make] for _ in range(2))
    out, replay = recording.record(launch, recorded_on, {})
    calls.clear()
    same = lambda *_, **__: out
    with (
        mock.patch.object(torch.Tensor, "new_empty", same),
        mock.patch.multiple(torch, empty_like=same, empty_strided=same),
    ):
        launch(*x)
        replay(*x)
    by_triton, by_replay = calls
    assert by_replay == by_triton, (by_replay, by_triton)
    print(replay.__doc__)


in_c = dict.fromkeys(["PyKernelArg", "ARG_CONSTEXPR", "ARG_KERNEL", "ARG_TUPLE"], dict)
in_c["compile_module_from_src"] = lambda **_: mock.Mock(launch=InC())
in_c["library_dirs"] = list
with (
    mock.patch.multiple(nvidia, create=True, **in_c),
    mock.patch.object(torch_hooks, "current_stream", lambda device: lambda: 77),
    triton_hooks.active_driver(stand_in()),
):
    compare(_add.launch, lambda: torch.ones(9, 5)[1:], lambda: torch.ones(10)[::2])
    half = lambda: torch.ones(3, 64, 32, dtype=torch.float16)[1]
    compare(_matmul.launch, half, lambda: half().T)
    compare(lambda a, b: matmul_turns(a, b), half, lambda: half().T)
