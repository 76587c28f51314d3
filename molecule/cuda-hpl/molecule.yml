---
# The sequence and the lab's playbooks come from .config/molecule/config.yml.
scenario:
  name: cuda-hpl
