---
# How many rounds it takes depends on what they find. Two to an include keeps Ansible's nesting shallow.
- name: Run a round
  ansible.builtin.import_tasks: round.yml

- name: Run another round
  ansible.builtin.import_tasks: round.yml
  when: _benchmark_round.more | default(false)

- name: Go on until the suites are done
  ansible.builtin.include_tasks: rounds.yml
  when: _benchmark_round.more | default(false)
