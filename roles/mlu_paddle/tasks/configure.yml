---
- name: Install Neuware and what Paddle needs of the system
  ansible.builtin.import_role:
    name: accelops.cluster.converge
    tasks_from: all

- name: Get Paddle's image
  ansible.builtin.include_role:
    name: accelops.cluster.container_runtime
    tasks_from: image
  when: "'image' in _accelops_work.steps"

- name: Run Paddle's container
  ansible.builtin.include_tasks: container.yml
  when: "'create' in _accelops_work.steps or 'start' in _accelops_work.steps"

- name: Install Paddle into its virtual environment
  ansible.builtin.include_tasks: venv.yml
  when: "'pip' in _accelops_work.steps"

- name: Run Paddle's check
  accelops.cluster.paddle_proof:
    commands: "{{ _accelops_work.data.proof.commands }}"
    subject: "{{ _accelops_work.data.proof.subject }}"
    dest: "{{ _accelops_work.data.proof.dest }}"
    timeout: "{{ _accelops_work.data.proof.timeout }}"
  when: "'proof' in _accelops_work.steps"
