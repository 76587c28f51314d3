---
scenario:
  name: mlu
  test_sequence: [create, prepare, check, converge, idempotence, verify, destroy]
  converge_sequence: [create, prepare, converge]
