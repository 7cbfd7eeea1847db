"""A Dask cluster whose workers are SLURM jobs."""

from typing import Any

from pydantic import PositiveInt

from fnirs_core.errors import ClusterError
from fnirs_core.settings import Section


class Slurm(Section):
    """The [slurm] table of machine.toml. `cores` and `memory` are for one job."""

    jobs: PositiveInt = 10
    cores: PositiveInt = 8
    memory: str = "16GB"
    walltime: str = "04:00:00"
    queue: str | None = None
    account: str | None = None
    interface: str | None = None
    directives: tuple[str, ...] = ()  # further #SBATCH lines, such as "--gres=gpu:1"
    prologue: tuple[str, ...] = ()  # shell lines, such as "module load python"


def job_options(settings: Slurm) -> dict[str, Any]:
    """Arguments for dask-jobqueue: one single-threaded worker per core."""
    return {
        "job_name": "fnirs",
        "cores": settings.cores,
        "processes": settings.cores,
        "memory": settings.memory,
        "walltime": settings.walltime,
        "queue": settings.queue,
        "account": settings.account,
        "interface": settings.interface,
        "job_extra_directives": list(settings.directives),
        "job_script_prologue": list(settings.prologue),
    }


def start_cluster(settings: Slurm) -> Any:
    """Jobs are submitted as work waits, and replaced when they reach their time limit."""
    try:
        from dask_jobqueue import SLURMCluster
    except ImportError:
        raise ClusterError("SLURM needs the cluster extra: install fnirs-pain[cluster].") from None
    cluster = SLURMCluster(**job_options(settings), scheduler_options={"dashboard_address": None})
    cluster.adapt(minimum_jobs=1, maximum_jobs=settings.jobs)
    return cluster
