"""Adds up each bicycle's trips. The executors write the output and its lineage."""

import os

from pyspark.sql import SparkSession
from pyspark.sql.functions import col, count, lit, sum

TRIPS, BIKES = "raw/trips/*.csv", "out/bikes/*.parquet"
LINEAGE = os.environ["MENBA_LINEAGE"]

spark = (
    SparkSession.builder.master("local[2]")
    .config("spark.ui.enabled", "false")
    .config("spark.log.level", "ERROR")
    .config("spark.sql.shuffle.partitions", "2")
    .getOrCreate()
)
trips = spark.read.csv("raw/trips", header=True, schema="id string, bike string, minutes int")
ridden = trips.where(col("minutes") > 0)

bikes = ridden.groupBy("bike").agg(count("*").alias("trips"), sum("minutes").alias("minutes"))
bikes.write.mode("overwrite").parquet("out/bikes")

# Spark keeps no order, so records are named by key.
ridden.select(
    lit(BIKES).alias("output"),
    col("bike").alias("key"),
    lit(TRIPS).alias("input"),
    col("id").alias("input_key"),
).write.parquet(os.path.join(LINEAGE, "edges"))

trips.where(col("minutes") <= 0).select(
    lit(TRIPS).alias("exclude"),
    col("id").alias("key"),
    lit("out_of_scope").alias("reason"),
).write.parquet(os.path.join(LINEAGE, "exclusions"))

spark.stop()
