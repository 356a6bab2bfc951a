"""What a trace records, and which bugs it finds."""

import linecache
import pickle
import tracemalloc

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

from snippets import ops, runtime
from snippets.errors import UserError
from snippets.inspection import OutOfBoundsError, bounds_checked, tracing
from snippets.kernels.basics.add import add
from snippets.kernels.basics.fill import fill
from snippets.kernels.strides.transpose_tiled import transpose_tiled
from snippets.simulator import launches
from snippets.simulator.launches import Traffic
from snippets.simulator.outputs import Outputs
from snippets.simulator.tracer import Recorder
from tests.support import LAYOUTS, far_apart

pytestmark = pytest.mark.interpreter


@triton.jit
def copy(x_ptr, out_ptr, n, x_step=1, out_step=1, first=0, BLOCK: tl.constexpr = 4):
    at = first + tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(x_ptr + at * x_step, mask=at < n)
    tl.store(out_ptr + at * out_step, x, mask=at < n)


@triton.jit
def unmasked(x_ptr, out_ptr, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out_ptr + at, tl.load(x_ptr + at))


@triton.jit
def read_block(pointer):
    return tl.load(
        pointer + tl.arange(0, 4),
    )


def stopped(launch):
    """The one finding of a launch that must be stopped."""
    with pytest.raises(OutOfBoundsError) as caught, tracing() as trace:
        launch()
    assert trace.findings == [caught.value.finding]
    return caught.value.finding


def clean(trace):
    return (trace.findings, trace.notes) == ([], [])


def test_each_access_has_its_program_line_elements_and_mask():
    x, y = torch.arange(6.0), torch.ones(6)
    with tracing() as trace:
        out = add(x, y, block=4)
    assert torch.equal(out, x + y) and clean(trace)
    assert [(a.program[0], a.site.kind, a.tensor.name) for a in trace.accesses] == [
        (program, *what)
        for program in (0, 1)
        for what in [("load", "x"), ("load", "y"), ("store", "out")]
    ]
    last = trace.accesses[-1]
    assert last.offsets.tolist() == [4, 5, 6, 7]
    assert last.mask.tolist() == [True, True, False, False]
    assert last.elements.tolist() == [4, 5]
    assert last.values[last.mask].tolist() == [5.0, 6.0]
    assert "tl.store(out_ptr" in linecache.getline(last.site.file, last.site.line)
    assert trace.traffic == Traffic(48, 24, 4, 2)
    assert repr(pickle.loads(pickle.dumps(trace))) == repr(trace)


def test_programs_run_in_the_order_of_a_gpu():
    @triton.jit
    def ticket(counter_ptr, out_ptr):
        at = tl.program_id(2) * 6 + tl.program_id(1) * 2 + tl.program_id(0)
        tl.store(out_ptr + at, tl.atomic_add(counter_ptr, 1))

    out = torch.zeros(12, dtype=torch.int32)
    with tracing() as trace:
        ticket[2, 3, 2](torch.zeros(1, dtype=torch.int32), out)
    assert out.tolist() == list(range(12)) and clean(trace)
    assert [a.program for a in trace.accesses[:6:2]] == [
        (0, 0, 0),
        (1, 0, 0),
        (0, 1, 0),
    ]


def test_loops_count_iterations_and_two_calls_of_a_helper_do_not():
    @triton.jit
    def walk(x_ptr, n):
        read_block(x_ptr)
        read_block(x_ptr)
        for start in range(0, n, 4):
            read_block(x_ptr + start)

    with tracing() as trace:
        walk[2,](torch.zeros(12), 12)
    assert [a.iteration for a in trace.accesses] == [0, 0, 0, 1, 2] * 2
    site = trace.accesses[0].site
    assert (site.function.name, site.last_line - site.line) == ("read_block", 2)
    assert site.text.startswith("return tl.load( pointer")


@pytest.mark.parametrize(
    ("view", "step", "sectors"),
    [
        (lambda x: x[:8], 1, 1),
        (lambda x: x[1:9], 1, 2),
        (lambda x: x[:16:2], 2, 2),
        (lambda x: x[::8], 8, 8),
    ],
)
def test_sectors_follow_alignment_and_stride(view, step, sectors):
    with tracing() as trace:
        copy[1,](view(torch.zeros(64)), torch.empty(8), 8, step, BLOCK=8)
    assert trace.launches[0].traffic["x"] == Traffic(32, 0, sectors, 0)


def test_lanes_that_share_an_address_count_once():
    with tracing() as trace:
        copy[1,](torch.zeros(1).expand(4), torch.empty(4), 4, 0)
    assert trace.traffic == Traffic(4, 16, 1, 1) and clean(trace)


def test_an_overrun_is_stopped_before_it_reaches_the_neighbour():
    buffer = torch.zeros(12)
    x, out = torch.ones(8), buffer[:6]
    finding = stopped(lambda: unmasked[2,](x, out, BLOCK=4))
    assert buffer.tolist() == [1] * 4 + [0] * 8
    assert finding.message == (
        f"program 1 wrote out[6], but out has 6 elements: line {finding.site.line} "
        "has no mask"
    )
    assert (finding.programs, finding.index, finding.count) == (((1, 0, 0),), (6,), 2)
    assert finding.site.text.startswith("tl.store(out_ptr + at, tl.load")


def test_an_overrun_into_another_argument_is_still_an_overrun():
    x, out = torch.zeros(12).split([4, 8])
    assert stopped(lambda: unmasked[2,](x, out, BLOCK=4)).tensor.name == "x"


@pytest.mark.parametrize(
    ("x", "arguments", "words"),
    [
        (torch.zeros(7), {}, "read x[7], but x has 7 elements: the mask on line"),
        (torch.zeros(8), {"first": -1}, "x[-1], which is before the start of x"),
        (torch.zeros(0), {}, "but x has 0 elements"),
        (torch.zeros(()), {}, "offset 1 of x, but x has 1 element"),
        (torch.zeros(2, 3), {}, "read x[2, 0], but x has shape (2, 3)"),
        (torch.zeros(2, 3).T, {}, "strides (1, 3), so it ends at offset 5"),
        (torch.zeros(16)[::2], {}, "offset 1 of x, which is in a gap"),
        (torch.zeros(14)[::2], {"x_step": 2}, "read x[7], but x has 7"),
        (torch.zeros(4, 4)[:, :3], {}, "offset 3 of x, which is in a gap"),
        (torch.zeros(4).expand(2, 4), {}, "offset 4 of x"),
        (torch.zeros(9).unfold(0, 3, 2)[:3], {}, "offset 7 of x"),
        (torch.zeros(8), {"x_step": 2**60}, "read x["),
    ],
)
@pytest.mark.parametrize("watch", [tracing, bounds_checked])
def test_stray_accesses_are_described(watch, x, arguments, words):
    with pytest.raises(OutOfBoundsError) as caught, watch():
        copy[2,](x, torch.empty(8), 8, **arguments)
    assert words in str(caught.value)


def test_a_wrapped_offset_is_named():
    @triton.jit
    def rows(x_ptr, stride):
        tl.load(x_ptr + tl.program_id(0) * stride)

    x = far_apart(torch.zeros(3, 1, dtype=torch.int8))
    assert "may have wrapped" in stopped(lambda: rows[3,](x, x.stride(0))).message


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_is_read_once_with_no_alarm(layout):
    x = layout(torch.randn(5, 7))
    with tracing() as trace:
        transpose_tiled(x, 4, 4)
    read = [a.elements for a in trace.accesses if a.tensor.name == "x"]
    assert sorted(np.concatenate(read)) == list(range(35)) and clean(trace)


def test_huge_strides_need_no_huge_tables():
    out = far_apart(torch.zeros(3, dtype=torch.int8))
    with tracing() as trace:
        tracemalloc.start()
        copy[1,](torch.ones(3, dtype=torch.int8), out, 3, 1, out.stride(0))
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert peak < 2**24 and out.tolist() == [1, 1, 1] and clean(trace)


def test_tuples_and_a_choice_between_pointers():
    @triton.jit
    def interleave(xs, out_ptr):
        at = tl.arange(0, 8)
        source = tl.where(at % 2 == 0, xs[0] + at // 2, xs[1] + at // 2)
        tl.store(out_ptr + at, tl.load(source))

    a, b, out = torch.zeros(4), torch.ones(4), torch.empty(8)
    with tracing() as trace:
        interleave[1,]((a, b), out)
    assert out.tolist() == [0, 1] * 4
    assert [one.tensor.name for one in trace.accesses] == ["xs[0]", "xs[1]", "out"]
    assert "xs[1][3]" in stopped(lambda: interleave[1,]((a, b[:3]), out)).message


def test_a_pointer_cast_to_a_wider_type():
    @triton.jit
    def pairs(x_ptr):
        tl.load(x_ptr.to(tl.pointer_type(tl.int32)) + tl.arange(0, 2))

    with tracing() as trace:
        pairs[1,](torch.zeros(4, dtype=torch.float16))
    assert trace.accesses[0].elements.tolist() == [0, 1, 2, 3]
    assert trace.traffic.bytes_read == 8
    assert stopped(lambda: pairs[1,](torch.zeros(3, dtype=torch.float16))).index == (3,)


def test_pointers_from_a_table_work_and_get_a_note():
    @triton.jit
    def through(table_ptr):
        tl.store(tl.load(table_ptr).to(tl.pointer_type(tl.float32)), 7.0)

    out = torch.zeros(1)
    with tracing() as trace:
        through[1,](torch.tensor([out.data_ptr()]))
    assert out.item() == 7 and "neither checked nor counted" in trace.notes[0]


@triton.jit
def descriptor_copy(x_desc, out_ptr, n_rows):
    out = tl.make_tensor_descriptor(out_ptr, [n_rows, 8], [8, 1], [4, 8])
    at = [tl.program_id(0) * 4, 0]
    out.store(at, x_desc.load(at))


def test_host_and_device_descriptors():
    x, out = torch.randn(6, 8), torch.empty(6, 8)
    described = TensorDescriptor.from_tensor(x, [4, 8])
    with tracing() as trace:
        descriptor_copy[2,](described, out, 6)
    assert torch.equal(out, x) and clean(trace)
    assert [(a.tensor.name, a.site.kind, a.mask.sum()) for a in trace.accesses] == [
        ("x", "load", 32), ("out", "store", 32),
        ("x", "load", 16), ("out", "store", 16),
    ]  # fmt: skip
    assert stopped(lambda: descriptor_copy[2,](described, out, 7)).index == (6, 0)


def test_atomics_are_recorded_once_each_and_may_share_an_element():
    @triton.jit
    def update(x_ptr, total_ptr, top_ptr):
        at = tl.arange(0, 2)
        x = tl.load(x_ptr + at)
        tl.atomic_add(total_ptr + at, x)
        tl.atomic_max(top_ptr + at, x)

    x, total, top = torch.tensor([-1.0, 2.0]), torch.zeros(2), torch.full((2,), -9.0)
    with tracing() as trace:
        update[2,](x, total, top)
    assert (total.tolist(), top.tolist()) == ([-2, 4], [-1, 2]) and clean(trace)
    assert [a.site.operation for a in trace.accesses] == [
        "load", "atomic_add", "atomic_max",
    ] * 2  # fmt: skip
    assert all(a.mask.all() for a in trace.accesses)
    assert "has no mask" in stopped(lambda: update[1,](x, total[:1], top)).message


def test_stores_under_a_lock_are_no_race_and_the_lock_is_checked():
    @triton.jit
    def locked(lock_ptr, out_ptr):
        while tl.atomic_cas(lock_ptr, 0, 1) == 1:
            pass
        tl.store(out_ptr, tl.load(out_ptr) + 1)
        tl.atomic_xchg(lock_ptr, 0)

    lock, out = torch.zeros(1, dtype=torch.int32), torch.zeros(1)
    with tracing() as trace:
        locked[3,](lock, out)
    assert out.item() == 3 and clean(trace)
    assert trace.accesses[0].site.operation == "atomic_cas"
    assert stopped(lambda: locked[1,](lock[:0], out)).tensor.name == "lock"


def test_two_programs_that_write_one_element():
    with tracing() as trace:
        copy[3,](torch.arange(12.0), torch.empty(1), 12, 1, 0)
    (finding,) = trace.findings
    assert (finding.kind, finding.index, finding.count) == ("written twice", (0,), 1)
    assert finding.message.startswith("programs 0 and 1 both wrote out[0] on line")


def test_a_store_races_with_another_programs_atomic():
    @triton.jit
    def clear_and_add(out_ptr):
        if tl.program_id(0) == 0:
            tl.store(out_ptr, 0.0)
        tl.atomic_add(out_ptr, 1.0)

    with tracing() as trace:
        clear_and_add[1,](torch.empty(1))
        assert clean(trace)
        clear_and_add[2,](torch.empty(1))
    assert " on lines " in trace.findings[0].message


@pytest.mark.parametrize(("shift", "races"), [(0, 0), (1, 1), (2, 0)])
def test_races_through_two_names_for_the_same_memory(shift, races):
    @triton.jit
    def both(a_ptr, b_ptr):
        tl.store(a_ptr + tl.program_id(0), 1.0)
        tl.store(b_ptr + tl.program_id(0), 2.0)

    buffer = torch.zeros(4)
    with tracing() as trace:
        both[2,](buffer[:2], buffer[shift : shift + 2])
    assert [one.kind for one in trace.findings] == ["written twice"] * races


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.int32])
def test_a_grid_that_is_too_small_leaves_elements_unwritten(dtype):
    with tracing() as trace:
        copy[2,](torch.ones(10, dtype=dtype), torch.empty(10, dtype=dtype), 10)
    (finding,) = trace.findings
    assert (finding.kind, finding.index, finding.count) == ("never written", (8,), 2)
    assert finding.programs == ((1, 0, 0),) and "tl.store" in finding.site.text
    assert not torch.are_deterministic_algorithms_enabled()


def test_unwritten_elements_are_found_when_the_code_then_fails():
    with pytest.raises(AssertionError), tracing() as trace:
        copy[1,](torch.ones(5), out := torch.empty(5), 5)
        assert (out == 1).all()
    assert trace.findings[0].index == (4,)


def test_an_output_may_be_written_by_several_launches_and_views():
    x = torch.full((12,), torch.nan)
    with tracing() as trace:
        out = torch.empty(12)
        copy[1,](x, out[:4], 4)
        copy[1,](x, out, 12, first=4)
        copy[1,](x, out, 12, first=8)
        copy[1,](x, out[:4], 4)
    assert clean(trace)


def test_updates_in_place_and_parts_of_buffers_are_no_bugs():
    with tracing() as trace:
        x = torch.full((8,), torch.nan)
        copy[1,](x, x, 8)
        fill(torch.empty(10)[2:5], 1.0)
        ops.add(torch.ones(3, 1), torch.ones(4))
    assert clean(trace)


def test_a_partly_written_tensor_that_has_values_gets_a_note():
    with tracing() as trace:
        copy[1,](torch.ones(6), torch.zeros(6), 6)
        copy[1,](torch.ones(5), finished_by_torch := torch.empty(5), 5)
        finished_by_torch[4] = 0
    assert not trace.findings and len(trace.notes) == 4
    assert "2 elements from out[4]" in trace.notes[0]
    assert "read only part of x: it left out 2 elements from x[4]" in trace.notes[2]


def test_a_recorder_answers_for_particular_tensors():
    x, out, recorder = torch.ones(6), torch.zeros(6), Recorder()
    with recorder.recording():
        copy[1,](x[1:], out[1:], 5)
    assert recorder.unwritten(out).tolist() == [0, 5]
    assert recorder.unwritten(x + 1).tolist() == list(range(6))
    assert recorder.traffic(x) == Traffic(16, 0, 1, 0)


def test_an_autotuned_kernel_runs_once_with_its_first_configuration():
    configs = [triton.Config({"BLOCK": block}) for block in (4, 8)]
    tuned = triton.autotune(configs, key=[])(unmasked)
    with tracing() as trace:
        tuned[lambda meta: (8 // meta["BLOCK"],)](torch.ones(8), torch.empty(8))
    assert [launch.grid for launch in trace.launches] == [(2, 1, 1)]
    assert "first configuration" in trace.notes[0]


@pytest.mark.parametrize(("limit", "value"), [("MAX_ACCESSES", 5), ("MAX_LANES", 20)])
def test_past_the_limit_a_launch_is_checked_but_not_kept(monkeypatch, limit, value):
    monkeypatch.setattr(launches, limit, value)
    with tracing() as trace:
        copy[5,](torch.ones(21), torch.empty(21), 21)
        copy[2,](torch.ones(8), torch.empty(8), 8)
    large, small = trace.launches
    assert (large.too_large, large.accesses, len(small.accesses)) == (True, [], 4)
    assert trace.traffic.bytes_moved == 8 * 28 and trace.findings[0].index == (20,)


def test_a_long_run_holds_a_bounded_number_of_things(monkeypatch):
    monkeypatch.setattr(launches, "MAX_LAUNCHES", 3)
    monkeypatch.setattr(Outputs, "MAX_HELD", 2)
    x, recorder = torch.ones(8), Recorder()
    with recorder.recording() as trace:
        copy[1,](x, slow := torch.empty(8), 8)
        for _ in range(5):
            copy[2,](x, torch.empty(8), 8)
        copy[1,](x, slow, 8, first=4)
        assert clean(trace)
        for _ in range(5):
            copy[1,](x, torch.empty(8), 8)
    assert (len(trace.launches), trace.n_launches, len(trace.findings)) == (3, 12, 1)
    assert len(recorder._outputs.held) == 2
    assert "and 9 more launches" in repr(trace)


def test_a_trace_inside_a_bounds_check_and_nothing_left_behind():
    buffer = torch.zeros(4)
    with bounds_checked():
        with tracing() as trace:
            fill(buffer, 1.0)
        with pytest.raises(OutOfBoundsError):
            unmasked[1,](buffer[:2], buffer, BLOCK=4)
    unmasked[1,](buffer[:2], buffer, BLOCK=4)
    assert trace.n_launches == 1


def test_a_process_on_the_gpu_is_told_what_to_do(monkeypatch):
    monkeypatch.setattr(runtime, "INTERPRETED", False)
    with pytest.raises(UserError, match="trace_script"), tracing():
        pass
