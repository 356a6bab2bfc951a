"""Choose, once for the process, between the GPU and Triton's CPU interpreter.

With no GPU the interpreter is switched on. An explicit TRITON_INTERPRET always wins.
"""

import os

import torch

HAS_GPU = torch.cuda.is_available()

if not HAS_GPU and not os.environ.get("TRITON_INTERPRET"):
    os.environ["TRITON_INTERPRET"] = "1"

# Fused multiply-add is Triton's default up to 3.9, which warns until someone chooses.
os.environ.setdefault("TRITON_DEFAULT_FP_FUSION", "1")

# Triton reads the variables above while it is imported.
import triton  # noqa: E402

from snippets import triton_hooks  # noqa: E402

# For a process that compiles what it interprets: see snippets.compiling.checking.
TWOFOLD = bool(os.environ.get("TRITON_MEASURED_TWOFOLD"))
INTERPRETED: bool = triton.knobs.runtime.interpret or TWOFOLD
DEVICE = "cuda" if HAS_GPU and not INTERPRETED else "cpu"

if INTERPRETED:
    triton_hooks.mend_interpreter()
if TWOFOLD:
    triton_hooks.become_twofold()
