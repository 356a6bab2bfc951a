STARTER = "no program wrote any element of out"

MISTAKES = [
    ({"tl.dot(a, b, dots)": "tl.dot(a, b)"}, "FAIL 64 and 64 points...but should be"),
    (
        {"cols * K + ks[:, None]": "ks[:, None] * N + cols"},
        "FAIL 64 and 64 points...but should be",
    ),
    ({"(ks[:, None] < K) & (cols < N)": "cols < N"}, "K = 150...read b["),
    ({", other=0": ""}, "K = 150...no other="),
    ({"a.to(tl.float32), b.to(tl.float32)": "a, b"}, "near ±300...is inf"),
    ({"tile: int = 32": "tile: int = 16"}, "they cost...of a, 4× its size"),
    ({"tile: int = 32": "tile: int = 128"}, "loop over smaller blocks"),
]

ALSO_RIGHT = [
    {"tile: int = 32": "tile: int = 64"},
    {
        "dots = tl.dot(a, b, dots)": "dots += tl.sum(a.to(tl.float32)[:, :, None] * b[None, :, :], 1)"
    },
]
