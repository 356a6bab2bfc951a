"""A forward program but for its loop over the keys, which each step supplies."""

from collections.abc import Callable
from typing import NamedTuple

import torch
import triton
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia.hopper import tma
from triton.experimental.gluon.nvidia.hopper import TensorDescriptor

from snippets.kernels.attention.rows import attention_sizes
from snippets.kernels.device import sm_count
from snippets.kernels.gluon_attention.jobs import (
    KEYS,
    count_jobs,
    key_tiles,
    load_jobs,
    locate,
)
from snippets.kernels.gluon_attention.products import LOG2_E, ROWS, by_row, row_numbers
from snippets.kernels.gluon_attention.rings import (
    make_ring,
    make_room,
    release,
    send,
    take,
)
from snippets.kernels.hopper import describe_shared, require_hopper


class Team(NamedTuple):
    """A program's warpgroups, and whether it stays for more than one job."""

    workers: int = 2
    persistent: bool = False


# --8<-- [start:softmax]
@gluon.jit
def weigh(dots, scale, running_max, total):
    """One step of online softmax. Earlier sums must be multiplied by `shrink`."""
    new_max = gl.maximum(running_max, gl.max(dots, 1) * scale)
    weights = gl.exp2(dots * scale - new_max[:, None])
    shrink = gl.exp2(running_max - new_max)
    return weights, shrink, new_max, total * shrink + gl.sum(weights, 1)
    # --8<-- [end:softmax]


@gluon.jit
def nothing_seen():
    """The running maximum and the total of a worker's rows, before any key."""
    layout: gl.constexpr = row_numbers(0, KEYS).type.layout
    total = gl.zeros([ROWS], gl.float32, layout)
    return total - 3.4e38, total


# --8<-- [start:worker]
@gluon.jit
def work(shared, ME: gl.constexpr, WORKERS: gl.constexpr, WALK: gl.constexpr,
         CAUSAL: gl.constexpr):  # fmt: skip
    Q, K, OUT, log_total_ptr, scale, rings, rooms = shared
    n_own, n = ME, 0  # the number of this worker's next tile of Q, and of K and V
    n_jobs = count_jobs(Q, WORKERS * ROWS)
    for job in range(gl.program_id(0), n_jobs, gl.num_programs(0)):
        batch, head, first = locate(job, Q, WORKERS * ROWS, True)
        n_loaded = key_tiles(first + WORKERS * ROWS, K, CAUSAL)
        first += ME * ROWS
        n_tiles = key_tiles(first + ROWS, K, CAUSAL)
        for _ in range(n_loaded - n_tiles):  # a tile that only later workers see
            for i in gl.static_range(1, 3):
                take(rings[i], n)
                release(rings[i], n)
            n += 1
        acc, running_max, total = WALK(
            rings, n_own, n, n_tiles, first, K, scale, CAUSAL
        )
        n_own, n = n_own + WORKERS, n + n_tiles

        total = gl.where(total == 0, 1.0, total)  # a query that sees nothing gets zeros
        out = acc * by_row(1 / total, acc)
        send(OUT, [batch, head, first, 0], out, rooms.index(ME))
        rows = row_numbers(first, KEYS)
        at = (batch * Q.shape[1] + head).to(gl.int64) * Q.shape[2] + rows
        gl.store(log_total_ptr + at, running_max + gl.log2(total), rows < Q.shape[2])
    tma.store_wait(0)  # shared memory must outlive the copy
    # --8<-- [end:worker]


# --8<-- [start:kernel]
@gluon.jit
def team_kernel(
    Q, K, V, OUT, log_total_ptr, scale,
    WORKERS: gl.constexpr, WALK: gl.constexpr, CAUSAL: gl.constexpr,
):  # fmt: skip
    q_ring = make_ring(Q, WORKERS, 1)  # a slot for each worker
    SLOTS: gl.constexpr = 256 // K.block_shape[3]  # 128 KiB for the next two rings
    k_ring, v_ring = make_ring(K, SLOTS, WORKERS), make_ring(V, SLOTS, WORKERS)
    rooms = make_room(OUT, WORKERS)  # through which the results leave
    shared = Q, K, OUT, log_total_ptr, scale, (q_ring, k_ring, v_ring), rooms
    if WORKERS == 1:
        gl.warp_specialize([
            (work, (shared, 0, WORKERS, WALK, CAUSAL)),
            (load_jobs, ((Q,), (q_ring,), K, V, k_ring, v_ring, WORKERS, CAUSAL)),
        ], [1], [40])  # fmt: skip
    elif WORKERS == 2:
        gl.warp_specialize([
            (work, (shared, 0, WORKERS, WALK, CAUSAL)),
            (work, (shared, 1, WORKERS, WALK, CAUSAL)),
            (load_jobs, ((Q,), (q_ring,), K, V, k_ring, v_ring, WORKERS, CAUSAL)),
        ], [4, 1], [232, 40])  # fmt: skip
    else:
        gl.warp_specialize([
            (work, (shared, 0, WORKERS, WALK, CAUSAL)),
            (work, (shared, 1, WORKERS, WALK, CAUSAL)),
            (work, (shared, 2, WORKERS, WALK, CAUSAL)),
            (load_jobs, ((Q,), (q_ring,), K, V, k_ring, v_ring, WORKERS, CAUSAL)),
        ], [4, 4, 1], [160, 160, 32])  # fmt: skip
    # --8<-- [end:kernel]


def check_inputs(
    q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, out: torch.Tensor, scale: float
) -> None:
    """Raise for what no kernel of this folder accepts."""
    *_, D, D_V = attention_sizes(q, k, v)
    if D != D_V or D not in (64, 128):
        raise ValueError(f"both head sizes must be 64, or both 128; got {D} and {D_V}")
    if out.shape != q.shape:
        raise ValueError("out must have the shape of q")
    if not q.dtype == k.dtype == v.dtype == out.dtype:
        raise ValueError("q, k, v and out must have one dtype")
    if not scale > 0:  # or the largest dot would not be the largest score
        raise ValueError(f"the scale must be positive, not {scale}")


def in_tiles(x: torch.Tensor, rows: int | gl.constexpr) -> TensorDescriptor:
    return describe_shared(x, [1, 1, int(rows), x.shape[3]])


def launch_team(
    walk: triton.JITFunction,
    q: torch.Tensor,
    k: torch.Tensor,
    v: torch.Tensor,
    out: torch.Tensor,
    causal: bool,
    scale: float,
    team: Team,
) -> torch.Tensor:
    """Write attention to `out`. Returns log2 of each softmax's denominator."""
    check_inputs(q, k, v, out, scale)
    batches, heads, n_queries, D = q.shape
    if team.workers not in (1, 2, 3) or (team.workers == 3 and D != 64):
        raise ValueError(
            "there are registers for 1 or 2 workers, or 3 with heads of 64"
        )
    tiled = in_tiles(q, ROWS), in_tiles(k, KEYS), in_tiles(v, KEYS), in_tiles(out, ROWS)
    require_hopper()
    log_total = q.new_empty(batches, heads, n_queries, dtype=torch.float32)
    # --8<-- [start:grid]
    n_jobs = batches * heads * triton.cdiv(n_queries, 64 * team.workers)
    programs = min(n_jobs, sm_count(q.device)) if team.persistent else n_jobs
    # --8<-- [end:grid]
    team_kernel[(programs,)](
        *tiled, log_total, scale * LOG2_E.value, team.workers, walk, causal, num_warps=4
    )
    return log_total


def demonstrate(attend: Callable[..., torch.Tensor]) -> None:
    require_hopper()
    q, k, v, out = torch.randn(4, 1, 2, 300, 128, device="cuda").half()
    attend(q, k, v, out, True, 128**-0.5)
    q, k, v = q.double(), k.double(), v.double()
    expected = torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    error = (out - expected).norm() / expected.norm()
    print(f"relative error: {error:.0e}")
    assert error < 1e-3
