"""A compiler's listing without its debug data, each line tied to a line of Python."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from snippets.compiling.compiler import Compiled

STAGES = ("ttir", "ttgir", "ptx", "amdgcn")


@dataclass(frozen=True)
class Line:
    """`origin` numbers the kernel's line that this came from; `@triton.jit` is 1.

    Code from a function that the kernel calls belongs to the line of the call.
    """

    text: str
    origin: int | None


def python_lines(kernel: Compiled) -> list[Line]:
    """The kernel's own source, without the comments that mark sections."""
    lines = enumerate(textwrap.dedent(kernel.python).splitlines(), 1)
    return [Line(text, number) for number, text in lines if "--8<--" not in text]


def find_line(kernel: Compiled, text: str) -> int:
    """The number of the kernel's first line that holds `text`."""
    for number, line in enumerate(kernel.python.splitlines(), 1):
        if text in line:
            return number
    raise LookupError(f"no line of {kernel.name} holds {text!r}")


def stage_lines(kernel: Compiled, stage: str) -> list[Line]:
    """One of STAGES, in the compiler's own words and order."""
    known = [name for name in STAGES if name in kernel.listings]
    if stage not in known:
        raise LookupError(f"{kernel.target} has no stage {stage!r}, only {known}")
    read = _ir if stage.endswith("ir") else _assembly
    span = range(kernel.first_line, kernel.first_line + len(kernel.python.splitlines()))
    return [
        Line(text, span.index(number) + 1 if number in span else None)
        for text, number in read(kernel.listings[stage])
    ]


def memory_instructions(kernel: Compiled) -> dict[str, int]:
    """How often each load and store of global memory stands in the assembly."""
    stage = "ptx" if "ptx" in kernel.listings else "amdgcn"
    access = r"\b(?:(?:ld|st)\.global|(?:buffer|global)_(?:load|store))\S*"
    return dict(Counter(re.findall(access, kernel.listings[stage])))


# The other instructions that decide a kernel's speed, in PTX or AMDGCN.
_KINDS = {
    "atomics": r"(?:atom|red)\.global\.\S+|(?:buffer|global)_atomic\w+",
    "asynchronous loads": r"cp\.async\.c[ag]\.\S+",
    "descriptor copies": r"cp\.(?:reduce\.)?async\.bulk\.tensor\.\S+",
    "tensor cores": r"(?:mma\.sync|wgmma\.mma_async|tcgen05\.mma)\.\S+|v_mfma\w+",
}


def special_instructions(kernel: Compiled) -> dict[str, dict[str, int]]:
    """Likewise for atomics, copies to and from shared memory, and matmuls, by kind."""
    listing = kernel.listings.get("ptx") or kernel.listings["amdgcn"]
    return {
        kind: dict(Counter(re.findall(rf"(?<![\w.])(?:{pattern})", listing)))
        for kind, pattern in _KINDS.items()
    }


# A location is an alias, or a name or a call site with one level of brackets inside.
_IR_LOCATION = re.compile(r' loc\(((?:"[^"]*"|[^()"]|\([^()]*\))*)\)')


def _ir(listing: str) -> Iterator[tuple[str, int]]:
    """Each line of TTIR or TTGIR with its line in the file, which is 0 if unknown."""
    aliases = dict(re.findall(r"^(#loc\d*) = loc\((.*)\)$", listing, re.MULTILINE))

    def line_of(location: str) -> int:
        # In a call site the caller comes last.
        if named := re.findall(r"#loc\d*", location):
            return line_of(aliases[named[-1]])
        position = re.search(r'":(\d+):\d+', location)
        return int(position[1]) if position else 0

    texts: list[str] = []
    numbers: list[int] = []
    # An operation with a body, such as a loop, has its location after the body.
    unclosed: list[list[int]] = []
    for raw in listing.splitlines():
        if raw.startswith("#loc") or not raw.strip():
            continue
        text, locations = _IR_LOCATION.sub("", raw), _IR_LOCATION.findall(raw)
        heads = unclosed.pop() if text.lstrip().startswith("}") else []
        texts.append(text)
        numbers.append(line_of(locations[-1]) if locations else 0)
        if text.endswith("{"):
            unclosed.append([*heads, len(texts) - 1])
        else:
            for head in heads:
                numbers[head] = numbers[-1]
    for text, number in zip(texts, numbers, strict=True):
        if text.lstrip().startswith("tt.func"):  # one argument a line
            text = re.sub(r"(?:(?<=\()|(?<=,) )(?=%)", "\n      ", text)
        for part in text.splitlines():
            yield part, number


def _assembly(listing: str) -> Iterator[tuple[str, int]]:
    """Each instruction and jump target of PTX or AMDGCN, with its line in the file."""
    comment = "//" if ".address_size" in listing else ";"
    callers: dict[str, int] = {}
    number, in_body, in_inline_asm = 0, False, False
    for raw in listing.splitlines():
        code, _, remark = (" ".join(part.split()) for part in raw.partition(comment))
        if remark in ("begin inline asm", "end inline asm"):
            in_inline_asm = remark.startswith("begin")
        elif label := re.fullmatch(r"(?:\$L__|\.L)func_(begin|end)\d+:", code):
            in_body = label[1] == "begin"
        # Triton 3.9 counts the lines of inline assembly as if they were Python's.
        elif (place := re.match(r"\.loc (\d+ (\d+) \d+)", code)) and not in_inline_asm:
            if caller := re.search(r"inlined_at (\d+ \d+ \d+)", code):
                number = callers.get(caller[1], 0)
            elif chain := re.findall(r"@\[ .*?:(\d+):\d+", remark):
                number = int(chain[-1])
            else:
                number = int(place[2]) if place[1].startswith("1 ") else 0
            callers[place[1]] = number
        elif in_body and re.fullmatch(r"(?:\$L__|\.L)BB\w+:", code):
            yield code, 0
        elif in_body and code and not code.startswith((".", "$")):
            yield f"  {code}", number
