STARTER = "no program wrote any element of out"

LOADS_PADDING = {"mask=real[:, None]": "mask=start + tokens[:, None] < n"}

MISTAKES = [
    (
        LOADS_PADDING | {"range(0, length, TILE)": "range(0, n, TILE)"},
        "FAIL lengths [32, 64] of 96...they cost...of k, 3× its size",
    ),
    (LOADS_PADDING, "padded with nan...out[0, 0, 0] is nan"),
    (
        {'scale, -float("inf"))': "scale, 0.0)"},
        "FAIL lengths [141, 1, 37]...but should be",
    ),
    ({"lengths_ptr + sequence": "lengths_ptr"}, "FAIL lengths [32, 64]...out[1, 0, "),
    (
        {"tokens[:, None] < n": "tokens[:, None] < length"},
        "no program wrote out[0, 32, 0]",
    ),
    ({"acc * shrink)": "acc)"}, "FAIL lengths [64, 64]...but should be"),
    ({"real[:, None], other=0": "real[:, None]"}, "load of v with no other="),
]

ALSO_RIGHT = [
    {"range(0, length, TILE)": "range(0, n, TILE)"},  # masked lanes move no bytes
    {"tile: int = 32": "tile: int = 64"},
    {
        "for start in range(0, length, TILE):": "for step in range(tl.cdiv(length, TILE)):",
        "        real =": "        start = step * TILE\n        real =",
        "tl.exp(": "tl.exp2(",
        "* scale,": "* scale * 1.44269504,",
    },
]
