---
cabling: back_to_back
login: admin
nodes:
  - {name: gpu3, accelerator: A800, count: 8, adapters: 2, groups: [nfs_server]}
  - {name: gpu4, accelerator: A800, count: 8, adapters: 2}
vars:
  ib_driver_stack: doca
  ib_driver_ipoib_subnets: [10.201.0.0/24, 10.202.0.0/24]
  ib_opensm_priority: 13
  ib_opensm_routing_engine: updn
