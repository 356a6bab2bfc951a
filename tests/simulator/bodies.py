"""Kernels from a few lines of text, all with the same arguments."""

import runpy
import textwrap

import torch

HEAD = """\
import torch
import triton
import triton.language as tl
from triton.language import load as fetch
from triton.language.extra import libdevice
from triton.language.extra.cuda import libdevice as nvidias
from triton.language.extra.libdevice import log1p

LIMIT = 3
ALLOWED = tl.constexpr(3)


def plain(x):
    return x


@triton.jit
def twice(x):
    return 2 * x


@triton.jit
def linear(a, b, c, d):
    return a * c, b * c + d


@triton.jit
def branching(a, b):
    if a < b:
        a = b
    return a


@triton.jit
def kernel(x_ptr, y_ptr, n, scale, B: tl.constexpr, FLAG: tl.constexpr):
    at = tl.arange(0, B)
    x = tl.load(x_ptr + at, at < n, 0)
"""
TAIL = """\
    tl.store(y_ptr + at, x, at < n)


def launch(x, y, block=16):
    kernel[(1,)](x, y, len(x), 0.1, block, False)
"""


def write(folder, body):
    """The file of a kernel in which `body` changes x, and the line marked as here."""
    text = HEAD + textwrap.indent(textwrap.dedent(body).strip(), "    ") + "\n" + TAIL
    path = folder / f"body{len(list(folder.iterdir()))}.py"
    path.write_text(text, encoding="utf-8")
    marked = [n for n, line in enumerate(text.splitlines(), 1) if "# here" in line]
    return path, marked[0] if marked else None


def run(path, x, dtype=None, block=16):
    y = torch.empty_like(x, dtype=dtype)
    runpy.run_path(str(path))["launch"](x, y, block)
    return y
