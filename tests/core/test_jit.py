"""Kernels run wherever their cache cannot be written."""

import subprocess
import sys
import zipfile

from ..helpers import ROOT, environment

KERNEL = "from distbayes.core.kernels.jit import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"


def test_a_zipped_kernel_with_no_home_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "job.zip", "w") as archive:
        archive.writestr("shipped.py", KERNEL)
    (nowhere := tmp_path / "a file").touch()
    variables = environment(HOME=str(nowhere), XDG_CACHE_HOME=str(nowhere), PYTHONPATH=f"{tmp_path}/job.zip:{ROOT}")
    program = "import shipped; print(shipped.double(21))"
    assert subprocess.check_output([sys.executable, "-c", program], env=variables, text=True) == "42\n"
