"""What a fit costs a classic session."""

from pyspark.sql import functions as F

from distbayes.spark import AODEClassifier


def test_the_number_of_jobs_does_not_grow_with_the_columns(spark):
    def n_jobs(n_columns):
        names = [f"x{j}" for j in range(n_columns)]
        frame = spark.range(200, numPartitions=2).select(
            *((F.col("id") % (2 + j % 3)).alias(name) for j, name in enumerate(names))
        )
        spark.sparkContext.setJobGroup(f"{n_columns} columns", "")
        AODEClassifier(featuresCols=names[1:], labelCol=names[0]).fit(frame)
        return len(spark.sparkContext.statusTracker().getJobIdsForGroup(f"{n_columns} columns"))

    assert n_jobs(10) == n_jobs(300) > 0
