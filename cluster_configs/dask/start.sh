#!/usr/bin/env bash
# Start one process of a Dask cluster:  start.sh scheduler  |  start.sh worker
#
#   HOST       this machine's address on the cluster's network (default: loopback)
#   SCHEDULER  the scheduler's host and port
#   TLS        a folder with ca.pem, cert.pem and key.pem; every connection then needs a certificate
#   WORKERS, THREADS, MEMORY  per machine, per worker, per worker
set -euo pipefail

host=${HOST:-127.0.0.1}
scheduler=${SCHEDULER:-$host:8786}
protocol=tcp
options=(--host "$host" --dashboard-address 127.0.0.1:0)
if [[ -n ${TLS:-} ]]; then
    protocol=tls
    options+=(--tls-ca-file "$TLS/ca.pem" --tls-cert "$TLS/cert.pem" --tls-key "$TLS/key.pem")
fi

case ${1:-} in
scheduler) exec dask scheduler "${options[@]}" --protocol $protocol --port "${scheduler##*:}" ;;
worker)
    exec dask worker "$protocol://$scheduler" "${options[@]}" \
        --nworkers "${WORKERS:-1}" --nthreads "${THREADS:-$(nproc)}" --memory-limit "${MEMORY:-auto}"
    ;;
*) echo "usage: $0 scheduler|worker" >&2 && exit 2 ;;
esac
