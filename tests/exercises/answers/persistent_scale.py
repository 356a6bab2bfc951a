STARTER = "no program wrote out[384]"

MISTAKES = [
    ({"range(tl.program_id(0), ": "range(0, "}, "both wrote out[0]"),
    ({", tl.num_programs(0))": ")"}, "2.75× its size"),
    ({"tl.cdiv(n, BLOCK)": "n // BLOCK"}, "FAIL n = 1000...no program wrote out[896]"),
    (
        {"[(3,)]": "[(triton.cdiv(len(x), block),)]"},
        "starts 12 programs, but the task allows 3",
    ),
]

ALSO_RIGHT = [
    {
        "for block in range(tl.program_id(0), tl.cdiv(n, BLOCK), tl.num_programs(0)):": (
            "share = tl.cdiv(n, 3 * BLOCK)\n"
            "    for block in range(tl.program_id(0) * share, (tl.program_id(0) + 1) * share):"
        ),
    },
]
