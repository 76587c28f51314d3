from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.accelops.cluster.plugins.plugin_utils import ipoib, members
from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.subnet_managers import assign
from tests.unit import factory

ROLES = ("ib_driver", "ib_opensm")
NAMED = ("compute", "subnet_managers")


def guid(number, port=0):
    return f"0x{number * 16 + port:016x}"


def cabled(number, fabrics=("switch",), master=None, **arguments):
    node = factory.node(f"gpu{number}", adapters=len(fabrics), roles=ROLES, **arguments)
    for index, fabric in enumerate(fabrics):
        node.state["fabric"].append({"guid": guid(number, index), "fabric": fabric, "master": master})
        port = {"adapter": f"mlx5_{index}", "port": 1, "guid": guid(number, index), "bus_id": f"0000:4{index}:00.0"}
        port |= {
            "state": "Active" if master else "Initializing",
            "physical_state": "LinkUp",
            "sm_answers": bool(master),
        }
        node.facts["ib"]["ports"].append(port | {"infiniband": True, "management": False, "netdev": f"ib{index}"})
    return node


def managers(*nodes, **arguments):
    return {name: own for name, own in assign(factory.cluster(*nodes, **arguments)).managers.items() if own}


def test_a_switched_fabric_gets_a_master_and_a_standby():
    nodes = [cabled(number, ("switch", "switch")) for number in (1, 2, 3)]
    assert managers(*nodes) == {"gpu1": {guid(1): 1}, "gpu2": {guid(2): 0}}


def test_each_back_to_back_cable_gets_its_own():
    found = managers(cabled(1, ("a", "b")), cabled(2, ("a", "b")))
    assert found == {"gpu1": {guid(1): 1, guid(1, 1): 1}, "gpu2": {guid(2): 0, guid(2, 1): 0}}


def test_none_beside_an_existing_one_or_on_a_partial_survey():
    assert managers(cabled(1, master={"guid": guid(99), "priority": 0})) == {}
    assert managers(cabled(1), unseen=["gpu2"]) == {}


@pytest.mark.parametrize(
    ("master", "expected"),
    [
        ({"guid": guid(99), "priority": 5}, {"gpu1": {guid(1): 4}}),
        ({"guid": guid(99), "priority": 0}, {}),
        ({"guid": guid(0), "priority": 0}, {"gpu1": {guid(1): 0}}),
    ],
)
def test_a_named_manager_takes_over_from_no_one(master, expected):
    nodes = [cabled(number, master=master, groups=NAMED, ib_opensm_priority=13) for number in (1, 2)]
    assert managers(*nodes) == expected


def test_a_lost_named_manager_does_not_leave_the_fabric_down():
    cluster = factory.cluster(cabled(1, groups=NAMED), unseen=["gpu2"])
    cluster.members["subnet_managers"].append("gpu2")
    assert assign(cluster).managers == {"gpu1": {guid(1): 1}}


def test_debians_own_unit_is_masked_before_the_package_comes():
    node = cabled(1)
    _, work = factory.plan(factory.cluster(node), node, "ib_opensm", "configure")
    assert {"path": "/etc/systemd/system/opensm.service", "state": "link", "src": "/dev/null"} in work.entries


@given(
    st.lists(st.tuples(st.lists(st.sampled_from("abc"), min_size=1, max_size=3), st.booleans()), min_size=1, max_size=6)
)
def test_managers_are_few_distinct_and_stable(drawn):
    nodes = [
        cabled(n + 1, fabrics, groups=NAMED if named else ("compute",)) for n, (fabrics, named) in enumerate(drawn)
    ]
    cluster = factory.cluster(*nodes)
    first = assign(cluster).managers
    on = [
        (port["fabric"], own[port["guid"]])
        for node in nodes
        for port in node.state["fabric"]
        if port["guid"] in (own := first[node.name])
    ]
    assert len(on) == len(set(on))
    assert max(Counter(fabric for fabric, _ in on).values()) <= 2
    works = [factory.plan(cluster, node, "ib_opensm", "configure")[1] for node in nodes]
    for node, work in zip(nodes, works, strict=True):
        factory.apply(node, work)
    assert not any(factory.plan(cluster, node, "ib_opensm", "configure")[1].changes for node in nodes)


def test_ipoib_addresses_stay_when_a_node_joins_in_front():
    old, new = (cabled(number, ib_driver_ipoib_subnets=["10.9.0.0/24"]) for number in (2, 1))
    factory.apply(old, factory.plan(factory.cluster(old), old, "ib_driver", "configure")[1])
    given_out = {name: list(own.values()) for name, own in ipoib.allocate(factory.cluster(new, old)).items()}
    assert given_out == {"gpu2": ["10.9.0.1/24"], "gpu1": ["10.9.0.2/24"]}
    assert ipoib.allocate(factory.cluster(new, unseen=["gpu2"])) == {"gpu1": {}}


def test_a_full_ipoib_subnet_is_refused():
    nodes = [cabled(number, ib_driver_ipoib_subnets=["10.9.0.0/30"]) for number in (1, 2, 3)]
    with pytest.raises(Refusal, match="too few addresses"):
        ipoib.allocate(factory.cluster(*nodes))


def test_the_cluster_network_may_be_an_ipoib_one_that_is_yet_to_come():
    node = cabled(1, ib_driver_ipoib_subnets=["10.9.0.0/24"], cluster_network="10.9.0.0/24")
    assert members.address(node, factory.cluster(node)) == "10.9.0.1"


def test_doca_does_not_replace_the_driver_under_ssh():
    node = cabled(1, ib_driver_stack="doca")
    assert not factory.plan(factory.cluster(node), node, "ib_driver", "install")[0].problems
    node.platform["interfaces"][0]["bus_ids"] = [node.platform["adapters"][0]["bus_id"]]
    assert "carries this SSH login" in factory.plan(factory.cluster(node), node, "ib_driver", "install")[0].problems[0]
