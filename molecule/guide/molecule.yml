---
# The guide's own set, from its example inventory, on two nodes that are cabled back to back, with a sudo login.
scenario:
  name: guide
