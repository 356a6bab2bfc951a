STARTER = "no program wrote any element of out"

WITH_POINTERS = {
    "    here = x_desc.load([row, col])\n": """\
    rows, cols = row + tl.arange(0, TILE)[:, None], col + tl.arange(0, TILE)[None, :]
    x_ptrs, exists = x_ptr + rows * stride_xm + cols, (rows < m) & (cols < n)
    here = tl.load(x_ptrs, exists)
""",
    "x_desc.load([row + 1, col])": "tl.load(x_ptrs + stride_xm, exists & (rows + 1 < m), other=0)",
    "out_desc.store([row, col], here - below)": "tl.store(out_ptr + rows * n + cols, here - below, exists)",
}

MISTAKES = [
    ({"[row + 1, col]": "[1, 0]"}, "FAIL 32 × 32...out[0, 16] is"),
    ({"[row + 1, col]": "[row + TILE, col]"}, "FAIL 32 × 32...out[0, 0] is"),
    ({"x_ptr, shape=(m, n)": "x_ptr, shape=(m + 1, n)"}, "FAIL 32 × 32...read x["),
    ({"(stride_xm, 1)": "(n, 1)"}, "cut from a larger matrix...ignores a stride"),
    (WITH_POINTERS | {" & (rows + 1 < m)": ""}, "FAIL 32 × 32...read x["),
    (WITH_POINTERS | {", other=0": ""}, "load of x with no other="),
]

ALSO_RIGHT = [
    WITH_POINTERS,
    {
        "import triton\n": "import triton\nfrom triton.tools.tensor_descriptor import TensorDescriptor\n",
        "(x_ptr, out_ptr, m,": "(x_tiles, x_ptr, out_ptr, m,",
        "x_desc.load": "x_tiles.load",
        "[grid](x,": "[grid](TensorDescriptor.from_tensor(x, [tile, tile]), x,",
    },
]
