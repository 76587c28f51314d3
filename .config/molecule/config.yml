---
# Shared by every scenario. Molecule's prerun would replace the links in collections/ with a stale copy.
prerun: false

ansible:
  env:
    ANSIBLE_CONFIG: ${MOLECULE_PROJECT_DIRECTORY}/ansible.cfg
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/collections
  executor:
    backend: ansible-playbook
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/inventories/lab-molecule-${MOLECULE_SCENARIO_NAME}
  playbooks:
    create: ../_shared/create.yml
    destroy: ../_shared/destroy.yml

scenario:
  # Molecule keeps its state in the home folder, and after a killed run would skip `create`.
  test_sequence: [destroy, create, check, converge, idempotence, verify, destroy]
  create_sequence: [create]
  converge_sequence: [create, converge]
  check_sequence: [create, check]
  destroy_sequence: [destroy]

verifier:
  name: testinfra
  env:
    PYTHONPATH: ${MOLECULE_PROJECT_DIRECTORY}
  options:
    p: tests.lab.testing
