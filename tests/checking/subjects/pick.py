"""Integer inputs and results: chosen rows' largest values, and where they are."""

import torch
import triton
import triton.language as tl


@triton.jit
def best_kernel(table, ids, values, places, s0, s1, n, BLOCK: tl.constexpr):
    at, cols = tl.program_id(0), tl.arange(0, BLOCK)
    row = tl.load(table + tl.load(ids + at) * s0 + cols * s1, cols < n, -float("inf"))
    value, place = tl.max(row, 0, return_indices=True)
    tl.store(values + at, value)
    tl.store(places + at, place)


def mine(ids, table):
    values, places, n = table.new_empty(len(ids)), torch.empty_like(ids), table.size(1)
    block = triton.next_power_of_2(n)
    best_kernel[(len(ids),)](table, ids, values, places, *table.stride(), n, block)
    return values, places


def reference(ids, table):
    return table[ids].max(1)


def inputs(size, device):
    table = torch.randn(9, size, device=device).half()
    return torch.randint(9, (6,), device=device), table
