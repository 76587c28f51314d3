---
# For other roles, after the converge role: the step `image` of containers.engine.add_image.
- name: Pull the image
  community.docker.docker_image_pull:
    name: "{{ _accelops_work.data.image }}"
    docker_host: "{{ _accelops_work.data.docker_host }}"
    timeout: 3600
  when: "'image' in _accelops_work.steps and 'image' not in _accelops_work.uploads"

- name: Load the image from its archive
  community.docker.docker_image_load:
    path: "{{ _accelops_work.uploads.image }}"
    docker_host: "{{ _accelops_work.data.docker_host }}"
    timeout: 3600
  register: _container_runtime_loaded
  when: "'image' in _accelops_work.uploads"

- name: Refuse an archive of another image
  ansible.builtin.fail:
    msg: >-
      {{ _accelops_work.uploads.image | basename }} holds {{ _container_runtime_loaded.image_names | join(', ') }},
      not {{ _accelops_work.data.image }}. Set the image's variable to that name.
  vars:
    _container_runtime_name: "{{ _accelops_work.data.image | basename }}"
    _container_runtime_names: "{{ _container_runtime_loaded.image_names | map('basename') | list }}"
  when:
    - _container_runtime_loaded.image_names is defined
    - _container_runtime_names | intersect([_container_runtime_name, _container_runtime_name + ':latest']) | length == 0
