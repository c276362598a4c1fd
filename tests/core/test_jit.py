"""Kernels run where their cache cannot be written, and say once that they are being compiled."""

import subprocess
import sys
import zipfile

from ..helpers import ROOT, environment

KERNEL = "from distbayes.core.kernels.jit import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"
FILL = "import numpy as n, distbayes.core.kernels.posterior as k; k.fill_rows(n.eye(1), n.ones(1, '{}'))"


def test_a_zipped_kernel_with_no_home_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "job.zip", "w") as archive:
        archive.writestr("shipped.py", KERNEL)
    (nowhere := tmp_path / "a file").touch()
    variables = environment(HOME=str(nowhere), XDG_CACHE_HOME=str(nowhere), PYTHONPATH=f"{tmp_path}/job.zip:{ROOT}")
    program = "import shipped; print(shipped.double(21))"
    assert subprocess.check_output([sys.executable, "-c", program], env=variables, text=True) == "42\n"


def test_processes_that_share_a_cache_say_once_that_they_compile(tmp_path):
    said = [
        subprocess.run(
            [sys.executable, "-c", FILL.format(dtype)],
            env=environment(NUMBA_CACHE_DIR=str(tmp_path)),
            capture_output=True,
            check=True,
        ).stderr.count(b"is compiling")
        for dtype in ("f4", "f8")
    ]
    assert said == [1, 0]
