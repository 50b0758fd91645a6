"""Keep PyTorch and LightGBM quick when another program uses a core.

Their OpenMP threads wait for each other by spinning, for milliseconds by default. If one of them has lost its core, the
others burn theirs at every small operation, and training takes tens of times as long. A short spin serves as well on an
idle machine. Hardly any is best on a busy one, but costs an idle one half as much time again.
"""

import ctypes
import os
import sys
import threading
import time
from pathlib import Path

# For GNU's runtime, in turns of a loop; for Intel's and LLVM's, in milliseconds.
_SHORT_SPINS = {"GOMP_SPINCOUNT": "3000", "KMP_BLOCKTIME": "1"}
_LEAST_SPINS = {"GOMP_SPINCOUNT": "100", "KMP_BLOCKTIME": "0"}
_LOAD_SAMPLES = 3
_BETWEEN_SAMPLES = 0.001  # seconds


def shorten_spinning() -> None:
    """Unless the user has chosen how threads wait."""
    if "OMP_WAIT_POLICY" in os.environ or "GOMP_SPINCOUNT" in os.environ:
        return
    for name, value in (_LEAST_SPINS if _lacks_free_cores() else _SHORT_SPINS).items():
        os.environ.setdefault(name, value)
    if sys.platform == "linux":
        try:
            runtime = ctypes.CDLL("libgomp.so.1", mode=os.RTLD_NOLOAD)
        except OSError:
            return  # it reads the environment when it is loaded
        threading.Thread(target=_hold_idle_threads, args=[runtime], daemon=True, name="hicu-openmp").start()


def _lacks_free_cores() -> bool:
    """Whether other programs are running just now on cores that this one would use. Only Linux says."""
    load = Path("/proc/loadavg")
    if not load.exists():
        return False
    spare_cores = (os.cpu_count() or 1) - len(os.sched_getaffinity(0))
    for _ in range(_LOAD_SAMPLES):
        running = int(load.read_text().split()[3].partition("/")[0])
        if running - 1 <= spare_cores:
            return False
        time.sleep(_BETWEEN_SAMPLES)
    return True


def _hold_idle_threads(runtime: ctypes.CDLL) -> None:
    """For a runtime that was loaded before hicu. It has no call to set the spin, but cuts it short by itself once it
    has more threads than there are cores. These sleep, and are counted for as long as the thread that made them lives.
    """
    do_nothing = runtime.omp_get_thread_num
    runtime.GOMP_parallel(do_nothing, None, runtime.omp_get_num_procs(), 0)
    threading.Event().wait()
