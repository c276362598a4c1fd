# One image for Dask and Spark. From the repository's root:
#   docker build -f cluster_configs/Dockerfile -t distbayes .
FROM apache/spark:4.0.1-scala2.13-java17-ubuntu AS spark

FROM python:3.12-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends openjdk-17-jre-headless procps tini \
    && rm -rf /var/lib/apt/lists/*

# Spark's entry point starts drivers and executors, and runs any other command as it is.
COPY --from=spark /opt/spark /opt/spark
COPY --from=spark /opt/entrypoint.sh /opt/decom.sh /opt/
# A pod may run as a user with no home. Numba needs the last of these for a package shipped with --py-files.
ENV SPARK_HOME=/opt/spark NUMBA_CACHE_DIR=/tmp/numba-cache XDG_CACHE_HOME=/tmp/cache

COPY pyproject.toml README.md LICENSE /source/
COPY distbayes /source/distbayes
COPY cluster_configs/spark/distbayes_command.py /opt/distbayes/
RUN pip install --no-cache-dir "/source[delta,spark]" pyspark==4.0.1 s3fs && useradd --uid 185 --create-home spark

USER spark
WORKDIR /home/spark
ENTRYPOINT ["/opt/entrypoint.sh"]
