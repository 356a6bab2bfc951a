STARTER = "no program wrote any element of out"

LAUNCH = "    gated_linear_kernel[grid](x, w1, w2, out, M, N, K, TILE=tile)\n"
SECOND_LOAD = {"up = tl.dot(x,": "up = tl.dot(tl.load(x_ptr + x_offsets, in_x, 0),"}

MISTAKES = [
    (SECOND_LOAD, "they cost...of x, 2× its size"),
    (SECOND_LOAD | {"tile: int = 32": "tile: int = 128"}, "of x, 2× its size"),
    (
        {
            "        up = tl.dot": "        gate *= tl.sigmoid(gate)\n        up = tl.dot",
            "gate * tl.sigmoid(gate) * up": "gate * up",
        },
        "FAIL x 32 × 96...but should be",
    ),
    ({"tl.sigmoid(gate)": "tl.sigmoid(up)"}, "FAIL x 32 × 96...but should be"),
    ({"ks[:, None] * N": "ks[:, None] * K"}, "read w1["),
    ({"in_w, other=0": "in_w"}, "FAIL x 45 × 150...no other="),
    ({LAUNCH: 2 * LAUNCH}, "one too many: the task allows 1 launch"),
]

ALSO_RIGHT = [
    {
        "gate * tl.sigmoid(gate) * up": "(up * gate / (1 + tl.exp(-gate))).to(tl.float16)",
        "tile: int = 32": "tile: int = 64",
    }
]
