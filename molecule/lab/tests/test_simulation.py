import time

import pytest

REPOSITORY = "developer.download.nvidia.com/compute/cuda/repos/debian12/x86_64"
TRIAL = r"""menuentry trial --id trial {
  linux /boot/vmlinuz-6.1.0-28-amd64 ro intel_iommu=on iommu=pt pci=disable_acs_redir=11:00.0\;11:01.0;11:02.0
}"""


def _states(lab, node):
    return lab.exec(node, "cut -d' ' -f2 /sys/class/infiniband/*/ports/1/state").stdout.split()


def _wait_for_states(lab, node, wanted):
    deadline = time.monotonic() + 60
    while _states(lab, node) != wanted and time.monotonic() < deadline:
        time.sleep(0.3)
    assert _states(lab, node) == wanted


def test_each_cable_is_a_subnet_that_needs_its_own_manager(lab):
    assert _states(lab, "gpu1") == ["INIT", "INIT"]
    guid = lab.exec("cpu1", "ibstat -p mlx5_1").stdout.strip()
    lab.exec("cpu1", f"systemd-run opensm --guid {guid} --priority 7 --sweep 1")
    _wait_for_states(lab, "gpu1", ["INIT", "ACTIVE"])
    assert "priority 7 state 3 SMINFO_MASTER" in lab.exec("gpu1", "sminfo -C mlx5_1").stdout
    assert lab.exec("gpu1", "sminfo -C mlx5_0", check=False).returncode

    with lab.faults("gpu1", port_down="mlx5_1"):
        assert _states(lab, "cpu1") == ["INIT", "DOWN"]
    _wait_for_states(lab, "cpu1", ["INIT", "ACTIVE"])

    with lab.faults("cpu1", network_speed=0.5):
        lab.exec("cpu1", "systemd-run ib_write_bw -d mlx5_1")
        client = f"ib_write_bw -d mlx5_1 --report_gbits {lab.spec['nodes']['cpu1']['address']}"
        output = lab.exec("gpu1", f"for _ in $(seq 50); do {client} && break; sleep 0.2; done").stdout
    assert float(output.splitlines()[-2].split()[3]) == pytest.approx(98, rel=0.02)


def test_a_driver_works_after_a_reboot_and_a_trial_entry_boots_once(lab):
    address = f"http://{lab.spec['services']}/{REPOSITORY}"
    lab.exec(
        "gpu1",
        f"""set -e
        curl -fso /etc/apt/keyrings/cuda.gpg {address}/cuda-archive-keyring.gpg
        echo 'deb [signed-by=/etc/apt/keyrings/cuda.gpg] {address}/ /' >/etc/apt/sources.list.d/cuda.list
        apt-get update && apt-get install -y nvidia-open nvidia-fabricmanager=580* linux-headers-$(uname -r)
        echo '{TRIAL}' >/boot/grub/custom.cfg && grub-reboot trial
        cp /etc/hosts /etc/hosts.new && echo '192.0.2.1 kept' >>/etc/hosts.new && mv /etc/hosts.new /etc/hosts""",
    )
    assert lab.exec("gpu1", "modprobe nvidia || nvidia-smi", check=False).returncode == 9

    lab.reboot("gpu1")
    assert "595.91.07" in lab.exec("gpu1", "nvidia-smi -q -x").stdout
    assert lab.exec("gpu1", "systemctl start nvidia-fabricmanager", check=False).returncode
    assert lab.exec("gpu1", "cat /sys/bus/pci/devices/0000:12:00.0/iommu_group/type").stdout == "identity\n"
    controls = [lab.exec("gpu1", f"setpci -s 11:0{slot}.0 ecap_acs+6.w").stdout.strip() for slot in range(3)]
    assert controls == ["0011", "0011", "001d"]
    with lab.faults("gpu1", busy=True, missing_devices=2):
        assert len(lab.exec("gpu1", "nvidia-smi -L").stdout.splitlines()) == 6
        assert "python3" in lab.exec("gpu1", "nvidia-smi -q -x").stdout
    assert "python3" not in lab.exec("gpu1", "nvidia-smi -q -x").stdout

    lab.reboot("gpu1")
    assert lab.boots("gpu1") == 3
    assert "iommu" not in lab.exec("gpu1", "cat /proc/cmdline; ls /sys/class/iommu").stdout
    assert lab.exec("gpu1", "getent hosts kept").stdout.startswith("192.0.2.1")
