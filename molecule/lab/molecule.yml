---
# Tests the lab itself, with no role of the collection.
scenario:
  name: lab
  test_sequence: [destroy, create, converge, verify, destroy]
