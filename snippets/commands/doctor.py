"""Check this installation by running one kernel, and say how to mend any problem."""

import argparse

from snippets import diagnosis


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if there is a problem."


def run(args: argparse.Namespace) -> int:
    facts = diagnosis.gather()
    build = f", built for {facts.built_for}" if facts.built_for else ""
    driver = f", driver {facts.driver}" if facts.driver else ""
    lines = {
        "Python": f"{facts.python} on {facts.system}",
        "torch": f"{facts.torch or 'not installed'}{build}",
        "Triton": facts.triton or "not installed",
    }
    if facts.built_for:
        lines["GPU"] = f"{facts.gpu or 'none that torch can use'}{driver}"
        lines["mode"] = "the CPU interpreter" if facts.interpreted else "compiled"
        lines["kernel"] = "failed" if facts.kernel_error else "vector add is right"
    for name, value in lines.items():
        print(f"{name:7} {value}")
    advice = list(diagnosis.advise(facts))
    for one in advice:
        print(f"\n{'Problem' if one.is_problem else 'Note'}: {one.what}")
        print(f"  Fix: {one.fix}")
    if any(one.is_problem for one in advice):
        return 1
    if facts.interpreted:
        print("\nReady. Only `bench`, Gluon and CUDA C++ need a GPU.")
    else:
        print("\nReady.")
    return 0
