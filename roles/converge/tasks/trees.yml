---
- name: Build or unpack software
  accelops.cluster.software_tree:
    archive: "{{ item.archive }}"
    dest: "{{ item.dest }}"
    key: "{{ item.key }}"
    proof: "{{ item.proof }}"
    script: "{{ item.script | default(omit) }}"
    container: "{{ item.container | default(omit) }}"
    pack: "{{ item.pack | default(omit) }}"
  loop: "{{ _accelops_work.trees }}"
  loop_control:
    label: "{{ item.dest }}"

- name: Keep the builds for alike nodes
  ansible.builtin.fetch:
    src: "{{ item.pack }}"
    dest: "{{ item.keep_as }}"
    flat: true
  loop: "{{ _accelops_work.trees | selectattr('pack', 'defined') }}"
  loop_control:
    label: "{{ item.dest }}"

- name: Leave the phase for a second try where the node that builds has failed
  accelops.cluster.record:
    event: wait
    message: "{{ item.builder }} was to build {{ item.dest }} for this node and did not; its own failure says why."
  loop: "{{ _accelops_work.handed_trees }}"
  loop_control:
    label: "{{ item.dest }}"
  when: item.src is not file

- name: Upload an alike node's builds
  ansible.builtin.copy:
    src: "{{ item.src }}"
    dest: "{{ item.archive }}"
    mode: "0644"
    decrypt: false
  loop: "{{ _accelops_work.handed_trees }}"
  loop_control:
    label: "{{ item.dest }}"

- name: Unpack an alike node's builds
  accelops.cluster.software_tree:
    archive: "{{ item.archive }}"
    dest: "{{ item.dest }}"
    key: "{{ item.key }}"
    proof: "{{ item.proof }}"
  loop: "{{ _accelops_work.handed_trees }}"
  loop_control:
    label: "{{ item.dest }}"
