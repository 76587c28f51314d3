---
argument_specs:
  main:
    short_description: Benchmark the fabric, the collectives and Linpack, and name the bad nodes
    description: The tags C(fabric), C(collective) and C(hpl) select the suites.
    options:
      benchmark_launcher:
        description: How jobs start. C(auto) takes Slurm on the nodes where it would run a job, and SSH on the others.
        type: str
        choices: [auto, ssh, slurm]
        default: auto
      benchmark_timeout:
        description: Seconds that one job of the fabric or collective suite may run.
        type: int
        default: 900
      benchmark_silence:
        description: Seconds without output after which such a job counts as hung. The fabric suite allows 30 at most.
        type: int
        default: 120
      benchmark_adapters:
        description:
          - The RDMA ports to use, such as C(mlx5_0) or C(mlx5_0:2). RoCE ports must be named here; C(none) says there are no rails.
          - Unset, every active InfiniBand port is measured, and the collectives take the fastest.
        type: list
        elements: str
        default: []
      benchmark_collectives:
        description: The collectives to run.
        type: list
        elements: str
        choices: [all_reduce, all_gather, reduce_scatter, broadcast, reduce, alltoall, scatter, gather, sendrecv, hypercube]
        default: [all_reduce]
      benchmark_min_size:
        description: The smallest message of a collective. Sizes double from here.
        type: str
        default: 16M
      benchmark_max_size:
        description: The largest message, which is the one judged. Unset, it is C(8G) for NCCL, and C(128M) over TCP.
        type: str
      benchmark_iterations:
        description: Timed iterations at each size.
        type: int
        default: 10
      benchmark_environment:
        description: Variables for every rank, such as C(NCCL_IB_QPS_PER_CONNECTION). They override the role's own.
        type: dict
        default: {}
      benchmark_collective_arguments:
        description: Further arguments for the collective tests, such as C(-m 4).
        type: str
        default: ""
      benchmark_fabric_arguments:
        description: Further arguments for C(ib_write_bw), such as C(-x 3) for RoCE.
        type: str
        default: ""
      benchmark_mpirun_arguments:
        description: Further arguments for C(mpirun).
        type: str
        default: ""
      benchmark_work_dir:
        description: Where each job gets its folder. It must be local to each node, and open to the benchmark account.
        type: str
        default: /var/tmp
      benchmark_slurm_partition:
        description: The partition to submit to. Unset, any that holds the nodes.
        type: str
      benchmark_slurm_account:
        description: The account to charge.
        type: str
      benchmark_slurm_gres:
        description: The generic resources for each node, such as C(gpu:a800:8). Unset, all GPUs that Slurm lists.
        type: str
      benchmark_slurm_options:
        description: Further C(#SBATCH) options, such as C(--reservation=acceptance).
        type: list
        elements: str
        default: []
      benchmark_slurm_preamble:
        description: Shell lines at the top of each batch script, such as C(module load cuda).
        type: str
      benchmark_slurm_queue_timeout:
        description: Seconds that a job may wait in the queue. After that it is cancelled, and its nodes are skipped.
        type: int
        default: 600
      benchmark_hpl_profile:
        description: C(quick) keeps each Linpack run to a few minutes. C(full) fills the memory, and aims at the score.
        type: str
        choices: [quick, full]
        default: quick
      benchmark_hpl_fill:
        description: The matrix's share of the memory, such as C(0.9), in either profile. Unset, the flavour's own.
        type: float
      benchmark_hpl_n:
        description: The order of the matrix in the widest run. One that does not fit is refused.
        type: int
      benchmark_hpl_nb:
        description: The block size.
        type: int
      benchmark_hpl_p:
        description: Process rows. P times Q must be the ranks of one node, or of all alike nodes.
        type: int
      benchmark_hpl_q:
        description: Process columns.
        type: int
      benchmark_hpl_values:
        description: Other values of HPL.dat by name, such as C(bcast) or C(depth).
        type: dict
        default: {}
      benchmark_hpl_dat:
        description: Your own HPL.dat, on the controller. Its results go to the log, and its residual threshold is 16.
        type: path
      benchmark_hpl_binary:
        description: Your own HPL, as a full path on the nodes. It gets one rank for each accelerator, or else each core.
        type: str
      benchmark_hpl_memory:
        description: Where that binary keeps the matrix on a node with accelerators.
        type: str
        choices: [device, host]
        default: device
      benchmark_hpl_arguments:
        description: Further arguments for the HPL program, such as C(--cpu-affinity 0-15:16-31).
        type: str
        default: ""
      benchmark_hpl_timeout:
        description: Seconds that one Linpack job may run. Unset, ten minutes plus ten times its estimate.
        type: int
      benchmark_hpl_corrupt:
        description: Spoil the per-GPU Linpack's solution before its check, to see the run fail.
        type: bool
        default: false
