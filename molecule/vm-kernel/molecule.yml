---
ansible:
  env:
    VM_OPTIONS: --server
  playbooks:
    create: ../_shared/vm-create.yml
    destroy: ../_shared/vm-destroy.yml

scenario:
  name: vm-kernel
  test_sequence: [destroy, create, converge, idempotence, verify, destroy]

verifier:
  options:
    p: tests.vm.testing
    x: true  # Each test starts where the one before it ended, since boots are slow.
