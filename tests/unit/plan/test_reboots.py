import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.accelops.cluster.plugins.plugin_utils.plan import make_plans
from ansible_collections.accelops.cluster.plugins.plugin_utils.reboots import Need, schedule, snapshot
from tests.unit import factory

DRIVER = Need(["a driver was installed"], new_driver=True)


def due(name, **arguments):
    node = factory.node(name, roles=("reboot",), **arguments)
    factory.put_driver(node, "nvidia", "580.178.04", loaded=False)
    return node


def rounds(nodes, lost=(), short=()):
    """Plays the schedule out. `lost` nodes never return, and `short` ones return with a GPU fewer."""
    rebooted, history = {}, []
    while (turn := schedule(nodes, {node.name: DRIVER for node in nodes}, rebooted)).now:
        history.append(turn.now)
        for node in (node for node in nodes if node.name in turn.now):
            rebooted[node.name] = snapshot(node)
            if node.name in lost:
                node.status = "unreachable"
            else:
                node.platform["boot_id"] = "second"
                node.facts["nvidia"] = {"devices": [{}] * (8 - (node.name in short))}
    return history, turn


def test_one_of_each_kind_goes_first():
    nodes = [due("gpu1"), due("gpu2"), due("gpu3"), due("gpu4", model="H100"), due("gpu5", model="H100")]
    assert rounds(nodes)[0] == [["gpu1", "gpu4"], ["gpu2", "gpu3", "gpu5"]]


def test_a_first_node_that_stays_away_stops_every_kind():
    history, last = rounds(
        [due("gpu1"), due("gpu2"), due("gpu3", model="H100"), due("gpu4", model="H100")], lost={"gpu1"}
    )
    assert history == [["gpu1", "gpu3"]]
    assert "gpu1 did not come back" in last.withheld["gpu4"]


def test_one_bad_node_does_not_stop_the_rest_but_two_do():
    assert rounds([due(f"gpu{n}") for n in range(1, 5)], short={"gpu1"})[0] == [["gpu1"], ["gpu2"], ["gpu3", "gpu4"]]
    history, last = rounds([due(f"gpu{n}") for n in range(1, 5)], short={"gpu1", "gpu2"})
    assert history == [["gpu1"], ["gpu2"]]
    assert "7 of its 8" in last.losses["gpu1"]
    assert set(last.withheld) == {"gpu3", "gpu4"}


def serve_nfs(node):
    factory.put_file(node, "/var/lib/nfs/etab", "/share 10.0.0.2(rw)")
    factory.put_file(node, "/proc/fs/nfsd/clients", kind="directory")
    factory.put_file(node, "/proc/fs/nfsd/clients/3", kind="directory")


@pytest.mark.parametrize(
    ("arrange", "said"),
    [
        (lambda node: node.settings.update(cluster_reboot="never"), "never"),
        (lambda node: node.platform.update(busy=["a Slurm job"]), "a Slurm job"),
        (lambda node: setattr(node, "is_controller", True), "runs this playbook"),
        (lambda node: node.state["processes"].update(opensm=1), "only subnet manager"),
        (serve_nfs, "NFS"),
    ],
)
def test_nodes_that_are_never_rebooted(arrange, said):
    node = due("gpu1")
    arrange(node)
    history, last = rounds([node])
    assert history == []
    assert said in last.withheld["gpu1"]


@pytest.mark.parametrize(("master", "history"), [("0x1", []), ("0x2", [["gpu1"]])])
def test_a_lone_subnet_manager_reboots_only_as_a_standby(master, history):
    node = due("gpu1")
    node.state["processes"]["opensm"] = 1
    node.facts["ib"]["ports"] = [{"infiniband": True, "physical_state": "LinkUp", "guid": "0x01", "sm_guid": master}]
    assert rounds([node])[0] == history


@pytest.mark.parametrize(("policy", "goes"), [("new_drivers", False), ("when_idle", True)])
def test_other_reasons_wait_for_when_idle(policy, goes):
    node = due("gpu1", cluster_reboot=policy, platform={"reboot_due": ["updated packages ask for it"]})
    assert make_plans(factory.cluster(node), "survey", {}, set())["gpu1"]["reboot"]["now"] is goes


@pytest.mark.parametrize("policy", ["never", "new_drivers"])
def test_a_driver_reboot_that_did_not_happen_leaves_the_node_incomplete(policy):
    node = due("gpu1", cluster_reboot=policy)
    factory.put_file(node, "/run/accelops/reboot-nvidia_driver", "NVIDIA driver was installed\n")
    plan = make_plans(factory.cluster(node, check_mode=False), "configure", {}, set())["gpu1"]
    assert (plan["status"], [finding["severity"] for finding in plan["findings"]]) == ("held", ["unknown"])


@given(st.lists(st.tuples(st.sampled_from(["A800", "H100"]), st.booleans(), st.booleans()), min_size=1, max_size=9))
def test_no_node_reboots_twice_and_managers_never_together(drawn):
    nodes = [due(f"gpu{index + 1}", model=model) for index, (model, _, _) in enumerate(drawn)]
    managers = {node.name for node, (_, manager, _) in zip(nodes, drawn, strict=True) if manager}
    for node in nodes:
        node.state["processes"]["opensm"] = int(node.name in managers)
    history, last = rounds(nodes, short={node.name for node, (*_, bad) in zip(nodes, drawn, strict=True) if bad})
    went = [name for turn in history for name in turn]
    assert sorted(went + list(last.withheld)) == sorted(node.name for node in nodes)
    assert all(len(managers.intersection(turn)) <= 1 for turn in history)


@pytest.mark.parametrize(
    ("module", "said"),
    [({"in_next_kernel": False}, "no nvidia module"), ({"out_of_tree": True, "next_out_of_tree": False}, "only the")],
)
def test_no_reboot_into_a_kernel_without_the_driver(module, said):
    node = due("gpu1", cluster_reboot="when_idle")
    node.platform["modules"]["nvidia"] |= module
    assert said in schedule([node], {"gpu1": Need(["updates"], new_driver=False)}, {}).withheld["gpu1"]
    assert schedule([node], {"gpu1": Need(["a kernel"], new_driver=True, driver_follows=True)}, {}).now == ["gpu1"]
