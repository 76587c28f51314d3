---
cabling: back_to_back
login: admin
nodes:
  - {name: gpu1, accelerator: H100, count: 8, adapters: 2, vars: {note: 'two "quoted" words'}}
  - {name: cpu1, accelerator: none, adapters: 2}
