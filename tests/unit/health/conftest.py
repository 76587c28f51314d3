import copy

import pytest

from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.settings import read_specs
from tests.unit.probe.machine import Machine


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """Makes healthy 8-GPU nodes, from what the real probes say of a made-up server."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        machine = Machine(tmp_path_factory.mktemp("hgx"), monkeypatch)
        machine.hgx()
        facts = machine.survey()
    settings = {name: option.get("default") for name, option in read_specs()["health"].items()}

    def make(size=3, **changed):
        return [
            Node(f"gpu{number}", settings=settings | changed, facts=copy.deepcopy(facts))
            for number in range(1, size + 1)
        ]

    return make
