"""Fit a classifier on Spark, report its held-out figures, and save it for any engine.

spark-submit --py-files distbayes.zip examples/spark_job.py DATA LABEL MODEL
"""

import sys

from pyspark.ml.evaluation import MulticlassClassificationEvaluator
from pyspark.sql import SparkSession
from pyspark.sql.types import NumericType

from distbayes.spark import KDBClassifier

data, label, output = sys.argv[1:]
spark = SparkSession.builder.appName("distbayes example").getOrCreate()
rows = spark.read.parquet(data).dropna(subset=[label])
train, test = rows.randomSplit([0.8, 0.2], seed=0)

features = [name for name in rows.columns if name != label]
model = KDBClassifier(k=2, featuresCols=features, labelCol=label).fit(train)

scored = model.transform(test)
truth = label if isinstance(rows.schema[label].dataType, NumericType) else "indexedLabel"  # as the prediction is
print(f"accuracy: {MulticlassClassificationEvaluator(labelCol=truth, metricName='accuracy').evaluate(scored):.3f}")
model.to_local().save(output)
