"""Clusters started from the files in cluster_configs/."""

import runpy
import zipfile
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyspark
import pytest
from distributed import Security

import distbayes

from ..helpers import ROOT, assert_same_model, cut_up, mixed_table, write_parts
from ..spark.settings import QUICK_SPARK
from .processes import free_port, output_of, running, wait_for_port

CONFIGS = ROOT / "cluster_configs"
TABLE = mixed_table()


def listening_hosts(*processes):
    family = [
        member
        for process in processes
        for own in [psutil.Process(process.pid)]
        for member in (own, *own.children(True))
    ]
    sockets = [socket for member in family for socket in member.net_connections() if socket.status == "LISTEN"]
    return {socket.laddr.ip.removeprefix("::ffff:") for socket in sockets}


def test_dask_from_the_command_line(tmp_path):
    security, port = Security.temporary(), free_port()
    for name, text in {
        "ca": security.tls_ca_file,
        "cert": security.tls_client_cert,
        "key": security.tls_client_key,
    }.items():
        (tmp_path / f"{name}.pem").write_text(text)
    cluster = {
        "HOST": "127.0.0.1",
        "SCHEDULER": f"127.0.0.1:{port}",
        "TLS": str(tmp_path),
        "WORKERS": "2",
        "THREADS": "1",
    }
    files = {"CA_FILE": "ca", "CLIENT__CERT": "cert", "CLIENT__KEY": "key"}
    client = {f"DASK_DISTRIBUTED__COMM__TLS__{key}": str(tmp_path / f"{name}.pem") for key, name in files.items()}
    start, data = CONFIGS / "dask/start.sh", write_parts(tmp_path / "data", cut_up(TABLE, 500, 1000))
    with running(start, "scheduler", **cluster) as scheduler, running(start, "worker", **cluster) as worker:
        fit = "fit", data, "--label", "label", "--model", "tan", "--output", tmp_path / "model"
        output_of("distbayes", *fit, "--scheduler", f"tls://127.0.0.1:{port}", **client)
        assert listening_hosts(scheduler, worker) == {"127.0.0.1"}
    assert_same_model(distbayes.load(tmp_path / "model"), distbayes.TANClassifier().fit(TABLE, "label"), TABLE)


def test_standalone_spark_sends_the_driver_one_table(tmp_path):
    """64 partitions each have a table of 1 MB, which the driver could not take together."""
    rng, port = np.random.default_rng(0), free_port()
    table = pa.table(
        {"a": rng.integers(0, 250, 2_000_000), "b": rng.integers(0, 250, 2_000_000), "w": rng.random(2_000_000)}
    )
    table = table.append_column("label", [rng.integers(0, 2, len(table))])
    data = write_parts(tmp_path / "data", cut_up(table, *range(31_250, len(table), 31_250)))
    limits = "spark.driver.maxResultSize 8m", "spark.default.parallelism 64", "spark.ui.enabled false"
    site = "spark.authenticate.secret s3", *limits, *map(" ".join, QUICK_SPARK.items())
    (tmp_path / "spark-defaults.conf").write_text("\n".join(site))
    cluster = {
        "HOST": "127.0.0.1",
        "MASTER": f"127.0.0.1:{port}",
        "SECRET": "s3",
        "WORK_DIR": str(tmp_path),
        "SPARK_CONF_DIR": str(tmp_path),
        "CORES": "2",
        "MEMORY": "1g",
    }
    with running(CONFIGS / "spark/start.sh", "master", **cluster) as master:
        wait_for_port(port)
        with running(CONFIGS / "spark/start.sh", "worker", **cluster) as worker:
            submit = CONFIGS / "spark/submit.sh", CONFIGS / "spark/standalone.conf"
            job = "--master", f"spark://127.0.0.1:{port}", CONFIGS / "spark/distbayes_command.py", "fit", data
            options = "--label label --weight w --model aode --n-bins none --engine spark --output"
            output_of(*submit, *job, *options.split(), tmp_path / "model", SPARK_CONF_DIR=str(tmp_path))
            assert "spark.default.parallelism 64\n" in (tmp_path / "worker.conf").read_text()
            assert listening_hosts(master, worker) == {"127.0.0.1"}
    expected = distbayes.AODEClassifier(n_bins=None).fit(table, "label", "w")
    np.testing.assert_allclose(
        distbayes.load(tmp_path / "model").predict_proba(table[:999]), expected.predict_proba(table[:999])
    )


def test_the_slurm_job_script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with runpy.run_path(str(CONFIGS / "dask/slurm.py"))["slurm_cluster"]("lo") as cluster:
        assert all(
            part in cluster.job_script()
            for part in ("#SBATCH --cpus-per-task=8", "tls://127.0.0.1", "--nthreads 4", "NUMBA")
        )


@pytest.mark.parametrize("name", ["standalone", "yarn", "kubernetes"])
def test_spark_knows_every_setting(name):
    lines = (CONFIGS / f"spark/{name}.conf").read_text().splitlines()
    # The last two are prefixes, to which Spark adds the rest of the key.
    keys = {
        line.split()[0].removesuffix("NUMBA_CACHE_DIR").removesuffix(".driver.serviceAccountName")
        for line in lines
        if line[0] != "#"
    }
    for jar in Path(pyspark.__file__).parent.glob("jars/spark-[ckny]*.jar"):
        with zipfile.ZipFile(jar) as archive:
            code = b"".join(archive.read(member) for member in archive.namelist() if "onf" in member)
        keys = {key for key in keys if key.encode() not in code}
    assert not keys
