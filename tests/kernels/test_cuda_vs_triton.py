import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

from snippets.compiling.compiler import TARGETS
from snippets.kernels.cuda_vs_triton import nvrtc, twins
from snippets.kernels.cuda_vs_triton.driver import launch_cuda
from snippets.kernels.cuda_vs_triton.nvrtc import CudaError, compile_cuda, why_no_cuda
from snippets.kernels.cuda_vs_triton.row_sum import row_sum
from snippets.kernels.cuda_vs_triton.twins import cuda_add, cuda_row_sum, cuda_transpose
from tests.support import assert_close, meta, randn

GPU = pytest.mark.gpu
needs_nvrtc = pytest.mark.skipif(why_no_cuda() is not None, reason=str(why_no_cuda()))

# What each launcher passes: so many pointers, then so many ints.
SIGNATURES = {
    "add.cu": {"add_plain": (3, 1), "add_vectorised": (3, 1)},
    "row_sum.cu": {"row_sum_plain": (2, 1), "row_sum_vectorised": (2, 1)},
    "transpose.cu": {"transpose_plain": (2, 2), "transpose_padded": (2, 2)},
}
SOURCES = sorted(Path(twins.__file__).parent.glob("*.cu"))
ARCHS = [name for name, target in TARGETS.items() if target.backend == "cuda"]


def launches():
    row_sum(meta(16384, 8192, dtype=torch.float32))


def kernels_in(path, arch="sm_90"):
    """The PTX of each kernel of a file, by name."""
    _, *entries = compile_cuda(path, arch).ptx.split(".entry ")
    return {entry.partition("(")[0]: entry for entry in entries}


def assert_row_sums(out, x):
    exact = x.double()
    assert_close(out, exact.sum(dim=1), ulps=2, scale=exact.abs().sum(dim=1))


@pytest.mark.parametrize(
    "shape", [(1, 1), (3, 2048), (5, 4099), pytest.param((4097, 8191), marks=GPU)]
)
def test_triton_row_sum(shape):
    x = randn(*shape)
    assert_row_sums(row_sum(x), x)


@needs_nvrtc
@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.name)
def test_every_twin_compiles_with_the_parameters_that_it_is_given(path, arch):
    assert compile_cuda(path, arch).cubin.startswith(b"\x7fELF")
    found = {
        name: re.findall(r"\.param \.\w(\d+)", ptx.partition(")")[0])
        for name, ptx in kernels_in(path, arch).items()
    }
    assert found == {
        name: ["64"] * pointers + ["32"] * ints
        for name, (pointers, ints) in SIGNATURES[path.name].items()
    }


@needs_nvrtc
def test_each_twin_uses_what_the_lesson_says():
    ptx = {name: text for path in SOURCES for name, text in kernels_in(path).items()}
    for name in ("add", "row_sum"):
        assert "ld.global.nc.v4" in ptx[f"{name}_vectorised"]
        assert ".v4" not in ptx[f"{name}_plain"]
    assert ptx["row_sum_plain"].count("shfl.sync.down") == 5
    for name, pad in (("transpose_plain", 0), ("transpose_padded", 1)):
        assert f"tile[{4 * twins.TILE * (twins.TILE + pad)}]" in ptx[name]
        assert "bar.sync" in ptx[name]


def test_the_launchers_and_the_kernels_agree_on_thread_counts():
    assert f"THREADS = {twins.THREADS}," in twins.ROW_SUM.read_text("utf-8")
    constants = f"TILE = {twins.TILE}, STEP = {twins.STEP};"
    assert constants in twins.TRANSPOSE.read_text("utf-8")


@needs_nvrtc
def test_a_compile_error_names_the_file_and_line(tmp_path):
    path = tmp_path / "broken.cu"
    path.write_text("\n__global__ void kernel() { missing = 1; }")
    with pytest.raises(CudaError, match=r"broken\.cu\(2\).*missing"):
        compile_cuda(path, "sm_90")


def test_rocm_and_missing_bindings_are_reasons_and_not_crashes(monkeypatch):
    def not_installed(name):
        raise ModuleNotFoundError(name)

    monkeypatch.setattr(nvrtc, "binding", not_installed)
    monkeypatch.setattr(torch.version, "hip", None)
    assert why_no_cuda.__wrapped__() == "cuda.bindings is not installed"
    monkeypatch.setattr(torch.version, "hip", "7.0")
    assert "ROCm" in why_no_cuda.__wrapped__()


@pytest.mark.parametrize(
    ("launcher", "shapes", "message"),
    [
        (row_sum, [(4,)], "float32 matrix"),
        (row_sum, [(4, 0)], "from 1 to"),
        (cuda_add, [(4,), (5,)], "same length"),
        (cuda_add, [(4,), (2, 2)], "y must be a contiguous 1-D"),
        (cuda_add, [(4,), (4,)], "on one GPU"),
        (cuda_row_sum, [(4, 5)], "multiple of 16 bytes"),
        (cuda_transpose, [(2**15, 2**15 + 1)], "from 1 to"),
    ],
)
def test_a_shape_or_device_out_of_range_is_refused(launcher, shapes, message):
    with pytest.raises(ValueError, match=message):
        launcher(*[meta(*shape, dtype=torch.float32) for shape in shapes])


def test_other_dtypes_strides_and_alignments_are_refused():
    for launcher in (row_sum, cuda_row_sum, cuda_transpose):
        for x in (randn(4, 8).half(), randn(4, 8).T):
            with pytest.raises(ValueError, match="x must be a contiguous"):
                launcher(x)
    with pytest.raises(ValueError, match="multiple of 16 bytes"):
        cuda_add(randn(9)[1:], randn(8))


@GPU
@needs_nvrtc
class TestOnTheCard:
    @pytest.mark.parametrize("vectorised", [False, True])
    @pytest.mark.parametrize("n", [1, 3, 4, 1023, 1026, 2**24 + 1])
    def test_add(self, n, vectorised):
        x, y = randn(n), randn(n)
        assert_close(cuda_add(x, y, vectorised), x.double() + y.double(), ulps=0.5)

    @pytest.mark.parametrize("vectorised", [False, True])
    @pytest.mark.parametrize("shape", [(1, 4), (3, 1028), (4097, 8188)])
    def test_row_sum(self, shape, vectorised):
        x = randn(*shape)
        assert_row_sums(cuda_row_sum(x, vectorised), x)

    def test_the_plain_twins_need_no_alignment(self):
        x = randn(1 + 3 * 257)[1:]
        assert torch.equal(cuda_add(x, x, vectorised=False), x + x)
        assert_row_sums(cuda_row_sum(x.view(3, 257), vectorised=False), x.view(3, 257))

    @pytest.mark.parametrize("padded", [False, True])
    @pytest.mark.parametrize("shape", [(1, 1), (37, 70), (4099, 4097), (2**22, 3)])
    def test_transpose(self, shape, padded):
        x = randn(*shape)
        assert torch.equal(cuda_transpose(x, padded), x.T)

    def test_the_launch_goes_to_the_current_stream(self):
        """A graph records only what is queued on the stream that it captures."""
        x = randn(1000)
        cuda_add(x, x)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            out = cuda_add(x, x)
        x.normal_()
        graph.replay()
        assert torch.equal(out, x + x)

    def test_a_new_thread_can_launch(self):
        x = randn(1000)
        with ThreadPoolExecutor() as pool:
            assert torch.equal(pool.submit(cuda_add, x, x).result(), x + x)

    def test_what_the_driver_refuses_is_raised(self):
        x = randn(8)
        with pytest.raises(CudaError, match=r"cuModuleGetFunction .*NOT_FOUND"):
            launch_cuda(twins.ADD, "subtract", 1, (32, 1), [x, x, x], [8])
        with pytest.raises(CudaError, match=r"cuLaunchKernel .*INVALID_VALUE"):
            launch_cuda(twins.ADD, "add_plain", 1, (2048, 1), [x, x, x], [8])
        assert torch.equal(cuda_add(x, x), x + x)
