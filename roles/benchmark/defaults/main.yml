---
# Written from meta/argument_specs.yml by `make docs`.
benchmark_launcher: auto
benchmark_timeout: 900
benchmark_silence: 120
benchmark_adapters: []
benchmark_collectives:
  - all_reduce
benchmark_min_size: 16M
benchmark_iterations: 10
benchmark_environment: {}
benchmark_collective_arguments: ""
benchmark_fabric_arguments: ""
benchmark_mpirun_arguments: ""
benchmark_work_dir: /var/tmp
benchmark_slurm_options: []
benchmark_slurm_queue_timeout: 600
benchmark_hpl_profile: quick
benchmark_hpl_values: {}
benchmark_hpl_memory: device
benchmark_hpl_arguments: ""
benchmark_hpl_corrupt: false
