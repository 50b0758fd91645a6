import subprocess
import sys

SCRIPT = """
import sys
from hicu.utils.imports import defer_parts_of_numpy
defer_parts_of_numpy()
import numpy, scipy.sparse
assert "numpy.f2py" not in sys.modules
assert numpy.polynomial.Polynomial([1, 2])(3) == 7
import numpy.testing
assert numpy.testing is sys.modules["numpy.testing"]
"""


def test_a_deferred_part_of_numpy_is_loaded_when_it_is_used_and_no_sooner():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)
