STARTER = "no program wrote any element of out"

MISTAKES = [
    ({"x_ptr + offsets": "x_ptr[offsets]"}, "a pointer cannot be indexed"),
    (
        {"    tl.store(": "    if exists:\n        tl.store("},
        "a block has no single truth value...if exists:",
    ),
    (
        {"x_ptr + offsets, mask=exists": "x_ptr + offsets"},
        "program 0 read x[100], but x has 100 elements: line 13 has no mask"
        "...x = tl.load",
    ),
    (
        {"x + y, mask=exists": "x + y"},
        "program 0 wrote out[100], but out has 100 elements: line 15 has no mask",
    ),
    (
        {"offsets < n": "offsets <= n"},
        "read x[100]...the mask on line 13 lets it through",
    ),
    ({"offsets < n": "offsets < n - 1"}, "no program wrote out[1023]"),
    (
        {"tl.program_id(0) * BLOCK": "tl.program_id(0)"},
        "programs 0 and 1 both wrote out[1]",
    ),
    ({"triton.cdiv(len(x), block)": "len(x) // block"}, "no programs...kernel["),
    (
        {"x + y, mask": "x - y, mask"},
        "out[0] is...but should be...Program 0 wrote it last",
    ),
]

ALSO_RIGHT = [
    {
        "tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)": (
            "tl.program_id(0) + tl.num_programs(0) * tl.arange(0, BLOCK)"
        ),
        "torch.empty_like(x)": "torch.zeros(x.shape, device='cuda')",
    },
]
