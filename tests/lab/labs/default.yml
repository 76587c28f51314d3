---
nodes:
  - {name: gpu1, accelerator: A800, count: 8, adapters: 4}
  - {name: gpu2, accelerator: A800, count: 8, adapters: 4}
  - {name: mt1, accelerator: S4000, count: 8, adapters: 4}
  - {name: amd1, accelerator: MI210, count: 4}
  - {name: mlu1, accelerator: MLU370-X8, count: 8}
  - {name: cpu1, accelerator: none}
  - {name: cpu2, accelerator: none}
