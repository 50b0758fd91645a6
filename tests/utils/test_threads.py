"""How long OpenMP's threads spin, seen in new processes: the runtime reads its settings once."""

import os
import re
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="GNU's runtime is the one that shows its settings")


def output_of(program, **variables):
    chosen = ("OMP_", "GOMP_", "KMP_")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(chosen)} | variables
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True, check=True)
    return done.stdout + done.stderr


@pytest.mark.parametrize(("variables", "spin"), [({}, "(3000|100)"), ({"OMP_WAIT_POLICY": "passive"}, "0")])
def test_threads_spin_briefly_unless_the_user_has_chosen(variables, spin):
    program = "import hicu, ctypes; ctypes.CDLL('libgomp.so.1')"
    assert re.search(f"GOMP_SPINCOUNT = '{spin}'", output_of(program, OMP_DISPLAY_ENV="verbose", **variables))


@pytest.mark.parametrize(("running", "spin"), [(1, "3000"), (100_000, "100")])
def test_they_hardly_spin_where_other_programs_hold_the_cores(running, spin):
    program = f"""
import os, pathlib
pathlib.Path.read_text = lambda path: "0.1 0.1 0.1 {running}/200 7"
import hicu
print(os.environ["GOMP_SPINCOUNT"])
"""
    assert output_of(program).strip() == spin


@pytest.mark.skipif(sys.platform == "linux" and len(os.sched_getaffinity(0)) < 2, reason="one core has no team")
def test_a_runtime_that_was_loaded_first_is_given_as_many_sleeping_threads_as_cores():
    program = """
import ctypes, os, time
ctypes.CDLL('libgomp.so.1')
import hicu
wanted = 1 + len(os.sched_getaffinity(0))
deadline = time.monotonic() + 20
while len(os.listdir('/proc/self/task')) < wanted and time.monotonic() < deadline:
    time.sleep(0.01)
print(len(os.listdir('/proc/self/task')) == wanted)
"""
    assert output_of(program).strip() == "True"
