"""Spark in processes of its own."""

import os
import shutil
import sys
from pathlib import Path

import distbayes

from ..clusters.processes import output_of
from ..helpers import ROOT, cut_up, discrete_table, write_parts


def test_spark_connect():
    output = output_of(
        sys.executable, "-m", "pytest", "-q", Path(__file__).with_name("test_estimators.py"), DISTBAYES_TEST_CONNECT="1"
    )
    assert " passed" in output
    assert "skipped" not in output


def test_spark_submit_ships_the_package_to_users_with_no_home(tmp_path):
    copy = shutil.copytree(
        ROOT / "distbayes", tmp_path / "copy/distbayes", ignore=shutil.ignore_patterns("__pycache__")
    )
    with (copy / "core/__init__.py").open("a") as source:  # to show that the executors run the shipped copy
        source.write(f"import os\nopen(os.path.join({str(tmp_path)!r}, f'imported-{{os.getpid()}}'), 'w').close()\n")
    package = shutil.make_archive(tmp_path / "distbayes", "zip", tmp_path / "copy")
    table = discrete_table(2000)  # which needs the fewest kernels, since none is cached
    data = write_parts(tmp_path / "data", cut_up(table, 1000))
    options = "--master", "local-cluster[1,1,1024]", "--conf", "spark.ui.enabled=false", "--py-files", package
    job = ROOT / "examples/spark_job.py", data, "label", tmp_path / "model"
    output = output_of("spark-submit", *options, *job, HOME=os.devnull, XDG_CACHE_HOME=os.devnull)
    assert float(output.split("accuracy: ")[1].split()[0]) > 0.8
    assert distbayes.load(tmp_path / "model").score(table, "label") > 0.8
    assert len(list(tmp_path.glob("imported-*"))) > 1


def test_without_pyspark_only_spark_is_missing():
    code = """
import sys; sys.modules["pyspark"] = None
import distbayes
print(distbayes.KDBClassifier().fit([[0], [1]], ["a", "b"]).predict([[1]]))
try:
    import distbayes.spark
except ImportError as error:
    print(error)
"""
    output = output_of(sys.executable, "-c", code)
    assert "['b']" in output
    assert "Java 17" in output
    assert "spark extra" in output


def test_an_older_spark_is_refused(tmp_path):
    (tmp_path / "pyspark.py").write_text("__version__ = '3.4.1+amzn.2'")
    code = f"""
import sys; sys.path.insert(0, {str(tmp_path)!r})
try:
    import distbayes.spark
except ImportError as error:
    print(error)
"""
    assert "needs PySpark 3.5 or later, but this is 3.4.1" in output_of(sys.executable, "-c", code)
