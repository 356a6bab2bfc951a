"""Which kind of card Triton compiles for, so that a launcher's tiles can fit it."""

from triton.language.target_info import current_target


# --8<-- [start:family]
def card_family() -> str:
    """The kind of the current card, as far as the choice of tiles goes."""
    target = current_target()
    if target is None:
        return "no card"
    if target.backend == "hip":
        return "amd"  # 64 KiB of shared memory a program
    if target.arch < 80:
        return "turing"  # 64 KiB
    if target.arch in (90, 100, 103):
        return "hopper"  # 227 KiB, on the Blackwells for data centres too
    return "a100" if target.arch == 80 else "consumer"  # 163 KiB, and 99 KiB
    # --8<-- [end:family]


def has_copy_engine() -> bool:
    """Whether tensor descriptors are more than pointers on the current card."""
    target = current_target()
    return target is not None and target.backend == "cuda" and target.arch >= 90
