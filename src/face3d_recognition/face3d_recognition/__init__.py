"""The recogniser, greeter and recorder nodes."""

import os

# Before numpy loads. The matrices are small, and idle BLAS threads spin on a robot's few cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
