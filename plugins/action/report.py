"""Gives a node its verdict. The first worker to ask writes the report for the whole cluster."""

from __future__ import annotations

import json
from typing import Any

from ansible import constants
from ansible.plugins.action import ActionBase

from ansible_collections.accelops.cluster.plugins.plugin_utils.report.publish import Play, publish
from ansible_collections.accelops.cluster.plugins.plugin_utils.settings import read_specs, resolve
from ansible_collections.accelops.cluster.plugins.plugin_utils.store import Store

ARGUMENTS = {"step": {"choices": ["verdict", "summary"], "required": True}}
COLOURS = {"pass": constants.COLOR_OK, "fail": constants.COLOR_ERROR, "incomplete": constants.COLOR_CHANGED}


class ActionModule(ActionBase):
    _supports_check_mode = True
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        assert task_vars is not None
        _, args = self.validate_argument_spec(ARGUMENTS)
        store = Store.of_run()
        if args["step"] == "summary":
            return self._sum_up(store)
        with store.lock("report"):
            if store.get("run", "stats") is None:
                report = publish(store, self._play(store, task_vars))
                for name, message in report["failures"].items():
                    store.put("failure", name, message)
                store.put("run", "stats", report["stats"])
        name = task_vars["inventory_hostname"]
        message = store.get("failure", name)
        store.drop("failure", name)
        return {"failed": True, "msg": message} if message else {}

    def _play(self, store: Store, task_vars: dict[str, Any]) -> Play:
        def plain(value: Any) -> Any:
            return json.loads(json.dumps(self._templar.template(value), default=str))

        specs = store.get("run", "specs") or read_specs()
        settings, _ = resolve({"report": specs["report"]}, task_vars, plain)
        lost = set(task_vars["ansible_play_hosts_all"]) - set(task_vars["ansible_play_hosts"])
        members = list(task_vars["groups"].get("compute", []))
        return Play(list(task_vars["ansible_play_batch"]), sorted(lost), members, settings, self._task.check_mode)

    def _sum_up(self, store: Store) -> dict[str, Any]:
        if (stats := store.get("run", "stats")) is None:
            return {"failed": True, "msg": "No report was written; the task before this one says why."}
        store.drop("run", "stats")
        headline, _, rest = stats["accelops_summary"].partition("\n")
        aside = "json" in constants.DEFAULT_STDOUT_CALLBACK  # which needs standard output to itself
        self._display.display(headline, color=COLOURS[stats["accelops_verdict"]], stderr=aside)
        self._display.display(rest, stderr=aside)
        return {"ansible_stats": {"data": stats, "per_host": False, "aggregate": False}}
