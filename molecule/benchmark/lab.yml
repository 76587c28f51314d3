---
packages: [slurmd, slurmctld, slurm-client, munge]
nodes:
  - {name: gpu1, accelerator: A800, count: 2, adapters: 2}
  - {name: gpu2, accelerator: A800, count: 2, adapters: 2}
  - {name: gpu3, accelerator: A800, count: 2, adapters: 2}
  - {name: gpu4, accelerator: A800, count: 2, adapters: 2}
  - {name: gpu5, accelerator: A800, count: 2, adapters: 2}
  - {name: gpu6, accelerator: A800, count: 2, adapters: 2}
  - {name: gpu7, accelerator: A800, count: 2, adapters: 2}
  - {name: gpu8, accelerator: A800, count: 2, adapters: 2}
  - {name: cpu1, accelerator: none}
  - {name: cpu2, accelerator: none}
