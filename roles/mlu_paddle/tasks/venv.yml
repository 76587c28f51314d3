---
- name: Install paddlepaddle
  ansible.builtin.pip:
    name: "{{ _accelops_work.data.core.name }}"
    extra_args: "{{ _accelops_work.data.core.arguments }}"
    virtualenv: "{{ _accelops_work.data.venv }}"
    virtualenv_command: "{{ _accelops_work.data.python }} -m venv"
    umask: "0022"

- name: Build the plug-in without root
  when: "'build' in _accelops_work.steps"
  block:
    - name: Make an empty build folder
      ansible.builtin.file:
        path: "{{ _accelops_work.data.build.folder }}"
        state: "{{ item }}"
        owner: nobody
        mode: "0755"
      loop: [absent, directory]

    - name: Clone and compile the plug-in
      ansible.builtin.command:
        argv: "{{ _accelops_work.data.build.argv }}"
        chdir: "{{ _accelops_work.data.build.folder }}"
      changed_when: true

- name: Install the MLU plug-in
  ansible.builtin.pip:
    name: "{{ _accelops_work.data.plugin.name }}"
    extra_args: "{{ _accelops_work.data.plugin.arguments }}"
    virtualenv: "{{ _accelops_work.data.venv }}"
    umask: "0022"

- name: Remove the build folder
  ansible.builtin.file:
    path: "{{ _accelops_work.data.build.folder }}"
    state: absent
  when: "'build' in _accelops_work.steps"

- name: Note where the plug-in came from
  ansible.builtin.copy:
    dest: "{{ _accelops_work.data.origin.dest }}"
    content: "{{ _accelops_work.data.origin.content }}"
    mode: "0644"
  when: "'origin' in _accelops_work.data"
