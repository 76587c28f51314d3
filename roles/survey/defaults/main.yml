---
# Written from meta/argument_specs.yml by `make docs`.
survey_roles:
  - bringup
