#!/usr/bin/env bash
# spark-submit, with a file's settings on top of the site's spark-defaults.conf:  submit.sh yarn.conf job.py ...
#
# Spark's own --properties-file would drop the site's settings, such as its catalog, event log and class path.
set -euo pipefail

options=()
while read -r key value || [[ -n $key ]]; do
    if [[ $key == *secret ]]; then
        echo "Put $key in spark-defaults.conf. From here, it would show in the list of processes." >&2 && exit 2
    fi
    [[ -z $key || $key == \#* ]] || options+=(--conf "$key=$value")
done <"${1:?usage: $0 SETTINGS [spark-submit arguments]}"

exec spark-submit "${options[@]}" "${@:2}"
