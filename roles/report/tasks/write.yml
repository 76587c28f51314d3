---
- name: Report
  become: false
  block:
    - name: Write the report, and fail each node that did not pass
      accelops.cluster.report:
        step: verdict
  always:
    - name: Sum up
      accelops.cluster.report:
        step: summary
      run_once: true  # noqa: run-once[task]
