STARTER = "no program wrote any element of out"

MISTAKES = [
    (
        {"rows * stride_row + cols * stride_col": "rows * n_cols + cols"},
        "FAIL x[:, :37]...read",
    ),
    ({"cols * stride_col": "cols"}, "FAIL x[1::2, ::3]...read"),
    (
        {"(rows < n_rows) & (cols < n_cols)": "rows < n_rows"},
        "FAIL contiguous, 19 × 45...the mask on line",
    ),
]

ALSO_RIGHT = [
    {") & (": ") and ("},  # the compiler only warns of it
    {
        "tile: int = 16": "tile: int = 64",
        "rows * n_cols + cols": "cols + n_cols * rows",
    },
]
