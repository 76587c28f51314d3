"""What a suite asks to have run, and what it gets back."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Literal, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Job:
    """One program, run as the benchmark account with the environment of with-env, in a fresh folder on each node."""

    nodes: tuple[str, ...]
    argv: tuple[str, ...]
    deadline: int  # seconds, queueing aside
    mpi: bool = False  # started by mpirun; without it a job has one node and one process
    ranks_per_node: int = 1
    environment: dict[str, str] = field(default_factory=dict)
    node_environment: dict[str, dict[str, str]] = field(default_factory=dict)  # by node, on top of the above
    files: dict[str, str] = field(default_factory=dict)  # put in the folder, and kept with the results
    outputs: tuple[str, ...] = ()  # files that rank 0 writes in the folder; they are added to the log
    mpi_options: tuple[str, ...] = ()  # must suit Open MPI 4 and 5
    silence: int | None = None  # seconds without output that mean a hang
    as_root: bool = False  # for a job on one node that needs it, as a container engine does


# exited: by itself. hung: we ended it. unstarted: no evidence about the hardware, as when a login is refused.
Ending = Literal["exited", "hung", "unstarted"]


@dataclass(frozen=True)
class Run:
    job: Job
    ending: Ending
    problem: str | None = None  # a sentence; None only if all ranks started on all nodes and the exit code was 0
    fix: str = ""
    text: str = ""  # stdout, stderr and the job's outputs
    command: str = ""
    log: str | None = None  # on the controller, as are the files
    files: dict[str, str] = field(default_factory=dict)


# A suite is a generator. It yields one round's jobs, no two on the same node, and is sent their runs in that order.
# It is replayed from its start for every round, so it does no I/O and decides the same way each time.
Steps = Generator[list[Job], list[Run], T]
