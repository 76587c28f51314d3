---
# Written from meta/argument_specs.yml by `make docs`.
ib_opensm_priority: 1
ib_opensm_routing_engine: minhop
