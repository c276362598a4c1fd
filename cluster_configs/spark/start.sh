#!/usr/bin/env bash
# Start one process of a standalone Spark cluster:  start.sh master  |  start.sh worker
#
#   SECRET  shared by the cluster and its jobs; required
#   HOST    this machine's address on the cluster's network (default: loopback)
#   MASTER  the master's host and port
#   CORES, MEMORY  what a worker offers
set -euo pipefail

export SPARK_LOCAL_IP=${HOST:-127.0.0.1}
master=${MASTER:-$SPARK_LOCAL_IP:7077}
work=${WORK_DIR:-$(mktemp -d)}

# A private file keeps the secret out of the process list. Spark then reads no other, so the site's settings go first.
site=${SPARK_CONF_DIR:-${SPARK_HOME:-}/conf}/spark-defaults.conf
settings=$work/${1:-}.conf
(umask 077 && : >"$settings")
[[ ! -f $site ]] || cat "$site" - >>"$settings" <<<""
cat "$(dirname "$0")/standalone.conf" - >>"$settings" <<<"spark.authenticate.secret ${SECRET:?}"
options=(--host "$SPARK_LOCAL_IP" --webui-port 0 --properties-file "$settings")

case ${1:-} in
master) exec spark-class org.apache.spark.deploy.master.Master "${options[@]}" --port "${master##*:}" ;;
worker)
    exec spark-class org.apache.spark.deploy.worker.Worker "${options[@]}" --work-dir "$work/jobs" \
        --cores "${CORES:-$(nproc)}" --memory "${MEMORY:-4g}" "spark://$master"
    ;;
*) echo "usage: $0 master|worker" >&2 && exit 2 ;;
esac
