import pytest


@pytest.mark.parametrize("node", ["gpu1", "gpu2"])
def test_one_reboot_gives_a_working_driver(lab, node):
    assert lab.boots(node) == 2
    assert len(lab.host(node).check_output("nvidia-smi -L").splitlines()) == 8
