"""What differs between the Linpack programs, as far as sizing and HPL.dat go."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Flavour:
    name: str
    nb: int
    fill: float  # the matrix's share of the memory
    title: str = "HPL"
    in_host_memory: bool = False
    reserve_mib: int = 0  # what a rank needs beside the matrix and its panels
    gflops: float = 2000  # a modest rank's speed, to estimate the time where the peak is unknown
    quick_mib: int | None = None  # a rank's memory in the quick profile, where that is bounded
    nb_step: int = 1
    nb_by_model: dict[str, int] = field(default_factory=dict)
    values: dict[str, int] = field(default_factory=dict)  # where its HPL.dat differs from dat.VALUES


FLAVOURS = {
    flavour.name: flavour
    for flavour in (
        Flavour("generic", 384, 0.90),
        Flavour("hpcc", 192, 0.85, "HPL on CPUs", in_host_memory=True, gflops=10, quick_mib=64),
        Flavour("cusolver", 2048, 0.95, "per-GPU Linpack (not an official HPL result)", gflops=1000),
        Flavour("hpc_benchmarks", 1024, 0.86, reserve_mib=2048, nb_by_model={"B200": 2048}),
        # With any other NB it silently does its updates on the CPU.
        Flavour("fermi", 1024, 0.85, in_host_memory=True, gflops=500, nb_step=64, values={"l1": 1}),
        Flavour(
            "rochpl",
            512,
            0.94,
            reserve_mib=512,
            nb_by_model={"MI50": 384, "MI350X": 896, "MI355X": 896},
            values={"pmap": 1, "nbmin": 32, "rfact": 2, "bcast": 0},
        ),
        Flavour("hpl_gpu", 384, 0.94, reserve_mib=512, values={"nbmin": 16, "rfact": 2, "bcast": 6, "l1": 1}),
    )
}
