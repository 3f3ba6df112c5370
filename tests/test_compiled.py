import os
import subprocess
import sys

# Modules in the package's name, but in a folder that a test may write to.
RUN = """
import cornerpoint
cornerpoint.__path__.append(".")
from cornerpoint.caller import scaled
print(scaled(1), len(scaled.stats.cache_hits))
"""
CALLER = """
from cornerpoint.compiled import kernel
from cornerpoint.factor import FACTOR

@kernel
def scaled(x):
    return FACTOR * x
"""


def test_a_kernel_is_cached_until_a_file_that_it_draws_on_changes(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    printed = []
    for factor in (2, 2, 3):
        (tmp_path / "factor.py").write_text(f"FACTOR = {factor}")
        command = [sys.executable, "-B", "-c", RUN]
        printed.append(subprocess.check_output(command, cwd=tmp_path, env=environment, text=True))
    assert printed == ["2 0\n", "2 1\n", "3 0\n"]
