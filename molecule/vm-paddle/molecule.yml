---
ansible:
  env:
    VM_OPTIONS: --server
  playbooks:
    create: ../_shared/vm-create.yml
    destroy: ../_shared/vm-destroy.yml

scenario:
  name: vm-paddle
  test_sequence: [destroy, create, prepare, converge, idempotence, verify, destroy]
  converge_sequence: [create, prepare, converge]

verifier:
  options:
    p: tests.vm.testing
    x: true  # Each test starts where the one before it ended.
