"""What the fact modules share."""

from __future__ import annotations

from typing import Any, Callable

from ansible.module_utils.basic import AnsibleModule

from ansible_collections.accelops.cluster.plugins.module_utils.probe.run import Job, patience, settle


def fact_module(**options: dict[str, Any]) -> AnsibleModule:
    module = AnsibleModule({"timeout": {"type": "float", "default": 30}, **options}, supports_check_mode=True)
    if not 0 < module.params["timeout"] <= 86400:
        module.fail_json(msg=f"timeout must be above 0 and at most 86400 seconds, not {module.params['timeout']:g}.")
    return module


def report_part(name: str, probe: Callable[[float], dict[str, Any]], blank: dict[str, Any]) -> None:
    module = fact_module()
    timeout = module.params["timeout"]
    module.exit_json(ansible_facts={f"accelops_{name}": settle(Job(probe, timeout), patience(timeout), blank)})
