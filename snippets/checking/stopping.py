"""Read an exception that came out of the reader's code."""

import dis
import re
import traceback

from snippets.checking.report import Row
from snippets.compiling.refusals import RefusedError
from snippets.paths import is_readers
from snippets.pitfalls.errors.catalog import explain
from snippets.running import failures
from snippets.simulator.launches import Finding

LESSON_BY_KIND = {
    "out of bounds": "masks",
    "never written": "masks",
    "empty grid": "masks",
    "undefined lanes": "padding",
    "swapped strides": "strides",
    "written twice": "races",
    "order of programs": "races",
    "CPU tensor": "errors",
    "no barrier": "races",
    "endless wait": "races",
    "does not compile": "compiler",
}


def of_finding(label: str, finding: Finding, lesson: str = "values") -> Row:
    """`lesson` is the trial's own, which knows better why an access went astray."""
    if lesson != "strides":
        lesson = LESSON_BY_KIND.get(finding.kind, lesson)
    place = finding.site.file, finding.site.line
    return Row(label, "FAIL", finding.message, place, lesson)


def of_refusal(label: str, refused: RefusedError) -> Row:
    words = _with_cause(refused.message, f"{refused.original}\n{refused.reason}")
    return Row(label, "FAIL", words, (refused.file, refused.line), "compiler")


def of_error(label: str, error: BaseException, lesson: str = "values") -> Row:
    """A refusal if the code meant to say no, and otherwise a failure."""
    if finding := getattr(error, "finding", None):
        return of_finding(label, finding, lesson)
    if refused := failures.refusal_in(error):
        if "CompileTimeAssertion" in type(refused.original).__name__:
            return Row(label, "refused", f"tl.static_assert says: {refused.reason}")
        return of_refusal(label, refused)
    cause, frames = failures.unwrapped(error)
    place = (frames[-1].filename, frames[-1].lineno) if frames else None
    if cause is error and frames and _is_deliberate(error):
        words = re.split(r"\n| \(at least", str(error).strip())[0] or frames[-1].line
        return Row(label, "refused", words[:200])
    whole = "".join(traceback.format_exception(error))
    return Row(label, "FAIL", _with_cause(gist(cause), whole), place, "errors")


def gist(error: BaseException) -> str:
    return failures.gist(error)[:300]


def _with_cause(words: str, error: str) -> str:
    cause = explain(error)
    return f"{words}\n{cause}" if cause else words


def _is_deliberate(error: BaseException) -> bool:
    """Whether it is from a launcher's `raise` or `assert`, or from a check it calls."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if not last or isinstance(error, SystemExit):
        return False
    code = last.tb_frame.f_code
    if dis.opname[code.co_code[last.tb_lasti]] != "RAISE_VARARGS":
        return "view size is not compatible" in str(error)
    checks = ("/snippets/ops/", "/tensor_descriptor.py", "/torch/__init__.py")
    return is_readers(code.co_filename) or any(x in code.co_filename for x in checks)
