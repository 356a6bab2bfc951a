"""`explain` names the cause of a known error, and keeps quiet about any other."""

import subprocess
import sys

import pytest

from snippets.paths import python_environment
from snippets.pitfalls.errors import catalog
from tests.pitfalls.errors_page import ENTRIES

MESSAGES = catalog.messages()
OWN_CODE = (
    'Traceback (most recent call last):\n  File "train.py", line 3, in <module>\n'
)
NOT_TRITONS = [
    "",
    "ZeroDivisionError: division by zero",
    "AttributeError: 'list' object has no attribute 'to'",
    "AttributeError: 'Tensor' object has no attribute 'strides'",
    "ModuleNotFoundError: No module named 'tritonclient'",
    "NameError: name 'device' is not defined",
    "TypeError: unsupported operand type(s) for +: 'int' and 'str'",
    "RuntimeError: mat1 and mat2 must have the same dtype, but got Half and Float",
    OWN_CODE + "TypeError: 'int' object is not iterable",
    OWN_CODE + "TypeError: object of type 'int' has no len()",
    OWN_CODE + "AttributeError: 'NoneType' object has no attribute 'to'",
    OWN_CODE + "JSONDecodeError: Expecting value: line 1 column 1 (char 0)",
]


@pytest.mark.parametrize("message", MESSAGES.values(), ids=list(MESSAGES))
def test_a_message_is_given_its_own_cause_and_entry(message):
    assert message.cause.endswith(".")
    assert catalog.explain(message.says) == (
        f"{message.cause} See troubleshooting/errors.html#{message.entry} on the site."
    )


def test_each_message_knows_the_entry_that_shows_it():
    for entry in ENTRIES:
        assert {message.entry for message in entry.messages} == {entry.anchor}


@pytest.mark.parametrize(
    ("error", "entry"),
    [
        (
            "numel (8388608) exceeds triton maximum tensor numel (131072)",
            "block-too-large",
        ),
        ("ValueError: Expected dtype ['fp32'] but got bf16", "math-dtype"),
        ("unsupported AST node type: Continue", "break"),
        ("Both operands must be same dtype. Got bf16 and fp32\r\n", "dot-dtypes"),
        (
            r"""E('ValueError("arange\'s range must be a power of 2")')""",
            "power-of-two",
        ),
    ],
)
def test_a_readers_own_names_and_numbers_do_not_matter(error, entry):
    assert catalog.match(error).entry == entry


@pytest.mark.parametrize("error", NOT_TRITONS)
def test_another_error_gets_no_cause(error):
    assert catalog.explain(error) is None


def test_it_needs_only_the_standard_library():
    code = f"from {catalog.__name__} import explain; assert explain('0 active drivers')"
    subprocess.run(
        [sys.executable, "-S", "-c", code], env=python_environment(), check=True
    )
