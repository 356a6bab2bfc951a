"""Exercises, and the checker that judges an answer with no GPU.

An exercise is a file of one name in each of `tasks`, `starters` and `solutions`, and a
page in docs/exercises. `catalog` finds them. There are two ways in to the one judge:

`judging.judge(name, source, file="answer.py")`
    judges an answer's text in this process, and returns a `verdict.Verdict`. That
    prints as the command shows it, and its `trace` is that of the failing case. It
    starts no process, sets no signal and reads no clock, so it also runs in a web page.
    An endless loop is found by counting lines, in `pace`.
`checker.check(path)`
    is what the command calls. It runs the judge in a process of its own, under a limit
    on time, where `device="cuda"` means the CPU and each launch is compiled as well.

The cases, their right results and the comparisons are NumPy's, so they are the same
everywhere. Of torch, the judge itself needs `torch.tensor(array)`, `as_strided`,
`numpy`, a tensor's shape, strides and dtype, and what `torch_guard` and the tracer use.
"""
