"""Dask workers as SLURM jobs. Run on a login node, from an environment that the compute nodes can see:

python slurm.py INTERFACE JOBS
"""

import sys

from dask_jobqueue import SLURMCluster


def slurm_cluster(interface):
    """`interface` is the cluster's own network, such as ib0."""
    return SLURMCluster(
        cores=8,
        processes=2,
        memory="16GB",
        walltime="02:00:00",
        interface=interface,
        security=True,  # temporary certificates, since other users share the nodes
        shared_temp_directory=".",
        scheduler_options={"dashboard_address": "127.0.0.1:0"},
        job_script_prologue=['export NUMBA_CACHE_DIR="$HOME/.cache/distbayes"'],
    )


if __name__ == "__main__":
    import code

    with slurm_cluster(sys.argv[1]) as cluster, cluster.get_client() as client:
        cluster.scale(jobs=int(sys.argv[2]))
        code.interact(f"{client} is active: fits made here run on it.", local={"client": client})
