---
scenario:
  name: mlu
  test_sequence: [destroy, create, prepare, check, converge, idempotence, verify, destroy]
  converge_sequence: [create, prepare, converge]
