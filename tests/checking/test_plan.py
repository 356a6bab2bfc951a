"""Right kernels pass, and a bug that hides at a round size does not."""

import functools
import re

import pytest

from snippets.checking.plan import check_here
from snippets.checking.report import LESSONS
from snippets.errors import UserError
from snippets.paths import PACKAGE
from tests.checking.support import assert_says, checked
from tests.support import ROOT

pytestmark = pytest.mark.interpreter

PLANTED = {
    "missing mask": (
        "axpy",
        {"tl.load(Y + i, mask=i < N)": "tl.load(Y + i)"},
        "size 5: program 0 read Y[5]...has no mask...y = tl.load(Y + i)...basics.html",
    ),
    "short grid": (
        "axpy",
        {"triton.cdiv(len(x), 64)": "max(len(x) // 64, 1)", "randn(s": "randn(14 * s"},
        "size 5: no program wrote Z[64]",
    ),
    "ignored stride": (
        "dot_product",
        {"y_ptr + i * sy": "y_ptr + i"},
        "y with a step of 2...ignores a stride...strides.html",
    ),
    "another's strides": (
        "dot_product",
        {"y_ptr + i * sy": "y_ptr + i * sx"},
        "x with a step of 2",
    ),
    "transposed": (
        "pick",
        {"*table.stride()": "n, 1"},
        "table transposed: result[0][0] is...a stride is ignored",
    ),
    "float16 overflow": (
        "layer_norm",
        {"tl.sum(centred * centred)": "tl.sum(half * half).to(tl.float32)"}
        | {"    rstd = tl.r": "    half = centred.to(tl.float16)\n    rstd = tl.r"},
        "x near ±256...float16 ends at 65,504...precision.html",
    ),
    "float16 sum": (
        "pick",
        {'-float("inf")': "0.0", "values + at, value": "values + at, tl.sum(row) / n"}
        | {"table[ids].max(1)": "table[ids].mean(1)", "values, places\n": "values\n"}
        | {"randn(9, size": "randn(9, 9 * size"},
        "table near 4,096: result[0] is inf",
    ),
    "exp overflow": ("loss", {"    x -= tl.max(x)\n": ""}, "near ±256: result is"),
    "no eps": ("layer_norm", {" / n + eps": " / n + 1e-9"}, "x near ±0.001"),
    "padding": (
        "pick",
        {'cols < n, -float("inf")': "cols < n, 0.0"},
        "result[0][...] is 0, but should be -",
    ),
    "gradient at an odd size": (
        "layer_norm",
        {"tl.sum(g) / n": "tl.sum(g) / BLOCK"},
        "size 5: x.grad[...but should be...the-backward-pass",
    ),
    "strides of a gradient": (
        "layer_norm",
        {"dy.contiguous()": "dy"},
        "incoming gradient transposed: x.grad[",
    ),
    "crash": (
        "axpy",
        {"    z = torch.e": "    1 / (len(x) - 5)\n    z = torch.e"},
        "size 5: ZeroDivisionError...1 / (len(x) - 5)",
    ),
}


# These run all the trials of a backward pass, or of a matmul.
slow = functools.partial(pytest.param, marks=pytest.mark.full)
SLOW = ("exp overflow", "no eps", "strides of a gradient")


@pytest.mark.parametrize("bug", [slow(x) if x in SLOW else x for x in PLANTED])
def test_a_bug_that_hides_at_a_round_size_is_found(bug, tmp_path):
    name, edits, message = PLANTED[bug]
    report = checked(name, edits, tmp_path, sizes=(64, 5))
    assert report.rows[0].status == "ok" and not report.is_right
    assert_says(report, message)
    assert_says(report, "Wrong: it fails")


@pytest.mark.parametrize(
    ("name", "edits", "message"),
    [
        ("layer_norm", {" - tl.sum(g) / n": ""}, "x.grad[...but should be"),
        ("layer_norm", {"DB + cols, dy,": "DB + cols, g,"}, "bias.grad["),
        ("layer_norm", {"centred) / n +": "centred) / (n - 1) +"}, "result["),
        ("loss", {"* grad[:, None]": "* 1"}, ".grad[0, 0] is"),
        (
            "axpy",
            {"device), 0.3": "device).requires_grad_(), 0.3"},
            "no gradient reaches y",
        ),
        ("axpy", {"alpha * x + y, mask": "alpha * x + 1.0001 * y, mask"}, "result["),
        ("axpy", {"return z": "return z[:, None]"}, "shape (32, 1), not (32,)"),
        ("axpy", {"return z": "pass"}, "mine gives 0 and reference 1 results"),
        (
            "momentum",
            {"    tl.store(V + i, velocity, i < n)\n": ""},
            "state['velocity'][",
        ),
        ("pick", {"places + at, place": "places + at, place + 1"}, "result[1][0] is"),
        ("quantize", {"tl.floor(x / scale + 0.5)": "(x / scale)"}, "result['q']["),
        ("dot_product", {"tl.atomic_add(": "tl.store(", "128": "16"}, "both wrote out"),
        ("matmul", {"range(0, K, BK)": "range(0, K - BK, BK)"}, "result[0, 0] is 0"),
    ],
)
def test_a_wrong_result_is_found(name, edits, message, tmp_path):
    report = checked(name, edits, tmp_path)
    assert not report.is_right
    assert_says(report, message)


@pytest.mark.parametrize(
    ("name", "edits", "message"),
    [
        ("axpy", {}, "with no gradients. It refuses the inputs of 1 more"),
        ("dot_product", {}, "with no gradients"),
        slow("layer_norm", {}, "gradients included"),
        slow("layer_norm", {"= torch.float16": "= torch.bfloat16"}, "gradients"),
        slow("attention", {}, "GFLOP"),
        ("loss", {}, "gradients included"),
        slow(
            "matmul", {"= torch.float32": "= torch.float16"}, "137 GFLOP...fast-matmul"
        ),
        ("momentum", {}, "1.00× the least possible"),
        ("pick", {}, "of the inputs and results that the floor counts"),
        ("quantize", {}, "It refuses the inputs of 4 more"),
    ],
)
def test_a_right_kernel_raises_no_alarm(name, edits, message, tmp_path):
    report = checked(name, edits, tmp_path, sizes=(32, 1, 5))
    assert report.is_right and not report.having("skipped"), str(report)
    assert_says(report, f"Right in all...{message}")


def test_an_overflow_that_the_reference_shares_is_a_note(tmp_path):
    edits = {"size, device=device)": "size, device=device).half()", ", 0.3": ", 1e-3"}
    edits |= {"alpha * x + y": "x * y * alpha"}
    report = checked("axpy", edits, tmp_path)
    assert_says(report, "note: With every input near ±256 it overflows...Right")


def test_the_floor_counts_each_tensor_once_at_a_size_past_the_cache(tmp_path):
    cost = checked("axpy", {}, tmp_path).cost
    assert (cost.least.size, cost.least.bytes, cost.moved) == (32, 384, 384)
    assert (cost.large.size, cost.large.bytes) == (2**24, 12 * 2**24)
    assert 2.5e12 < cost.large.bytes / cost.floor[0] < 3.35e12  # the data sheet's


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        (
            {"    axpy_kernel[": "    return alpha * x + y\n    axpy_kernel["},
            "launches no Triton kernel",
        ),
        ({"x.is_cuda and": "len(x) == 7 and"}, "no size ran"),
        ({"return alpha * x + y": "return alpha * x + w"}, "no size ran"),
        ({"return alpha * x + y": "return x * torch.nan"}, "no size ran"),
    ],
    ids=["no kernel", "all refused", "broken reference", "no numbers"],
)
def test_what_was_not_checked_is_not_called_right(edits, message, tmp_path):
    report = checked("axpy", edits, tmp_path)
    assert not report.is_right
    assert_says(report, f"Not checked...{message}")


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"def inputs": "def data"}, r"must define inputs\(size, device\)"),
        ({"def mine(": "def mine(("}, "stopped as it loaded"),
        ({", 0.3\n": ", 0.3\nassert mine(*inputs(3, 'cuda')) is None\n"}, "__main__"),
    ],
)
def test_a_file_that_cannot_be_loaded_gets_a_message(edits, message, tmp_path):
    with pytest.raises(UserError, match=message):
        checked("axpy", edits, tmp_path)


@pytest.mark.parametrize("address", LESSONS.values())
def test_each_lesson_to_read_next_exists(address):
    page, _, anchor = address.partition("#")
    text = (ROOT / "docs" / page).with_suffix(".md").read_text("utf-8")
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    anchors = [re.sub(r".*\{ #| \}", "", h).lower().replace(" ", "-") for h in headings]
    assert not anchor or anchor in anchors


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (" - y * tl.sum(y * dy)", "", "size 8: x.grad["),
        ("dy.contiguous()", "dy", "incoming gradient"),
    ],
)
def test_the_lessons_two_breakages_fail(old, new, message, tmp_path):
    source = (PACKAGE / "kernels/own/trainable.py").read_text("utf-8")
    (tmp_path / "broken.py").write_text(source.replace(old, new), "utf-8")
    assert_says(check_here(tmp_path / "broken.py", [8], targets=()), message)
