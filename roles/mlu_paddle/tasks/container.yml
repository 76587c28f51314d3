---
# The module would replace a container that differs, and a stopped engine hides its containers from the survey.
- name: Create the container
  community.docker.docker_container:
    name: "{{ _accelops_work.data.name }}"
    docker_host: "{{ _accelops_work.data.docker_host }}"
    recreate: "{{ _accelops_work.data.recreate }}"
    comparisons: {"*": ignore}
    image: "{{ _accelops_work.data.container.image }}"
    image_name_mismatch: ignore
    command: [/bin/bash]
    interactive: true
    tty: true
    working_dir: /work
    mounts: "{{ _accelops_work.data.container.mounts }}"
    devices: "{{ _accelops_work.data.container.devices }}"
    shm_size: "{{ _accelops_work.data.container.shm_size }}"
    network_mode: "{{ _accelops_work.data.container.network_mode }}"
    privileged: "{{ _accelops_work.data.container.privileged }}"
    ulimits: ["memlock:-1:-1"]
    restart_policy: unless-stopped
    timeout: 600
  when: "'create' in _accelops_work.steps"

- name: Start the container that is there
  community.docker.docker_container:
    name: "{{ _accelops_work.data.name }}"
    docker_host: "{{ _accelops_work.data.docker_host }}"
    comparisons: {"*": ignore}
    timeout: 600
  when: "'start' in _accelops_work.steps"
