---
- name: Clear away the last round, and prepare the next
  accelops.cluster.benchmark:
    step: prepare
  register: _benchmark_round

# Starting is a step of its own, so that all jobs run at once however few the forks.
- name: Start the jobs
  accelops.cluster.benchmark:
    step: start
  when: _benchmark_round.more | default(false)

- name: Wait for the jobs
  accelops.cluster.benchmark:
    step: wait
  when: _benchmark_round.more | default(false)

- name: Fetch the logs that Slurm wrote on other nodes
  accelops.cluster.benchmark:
    step: collect
  when: _benchmark_round.slurm | default(false)
