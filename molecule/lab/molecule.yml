---
# Tests the lab itself, with no role of the collection.
scenario:
  name: lab
  test_sequence: [create, converge, verify, destroy]
