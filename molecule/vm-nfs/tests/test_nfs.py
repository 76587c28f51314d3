"""Converge has made vm1 the server of /share, and vm2 its client."""

import pytest

PLAYBOOK = "molecule/vm-nfs/converge.yml"
OUTSIDER = "192.168.77.99"


@pytest.fixture(scope="module")
def server(rig):
    return rig.host("vm1")


@pytest.fixture(scope="module")
def client(rig):
    return rig.host("vm2")


def test_the_client_writes_to_the_server_with_root_squashed(server, client):
    assert client.mount_point("/share").filesystem == "nfs4"
    client.check_output("mkdir /share/roots && runuser -u daemon -- sh -c 'echo shared >/share/note'")
    assert (server.file("/share/note").content_string, server.file("/share/note").user) == ("shared\n", "daemon")
    assert server.file("/share/roots").user == "nobody"


def test_a_login_may_lock_all_memory(client):
    assert client.check_output("su nobody -s /bin/bash -l -c 'ulimit -l -n' | awk '{print $NF}'").split() == [
        "unlimited",
        "102400",
    ]
    assert client.check_output("ulimit -l") == "unlimited"


def test_files_in_the_mount_point_are_never_hidden(rig, client):
    client.check_output("umount /share && echo mine >/share/local")
    run = rig.play(PLAYBOOK)
    assert run.returncode != 0 and "holds files that the share would hide" in run.output, run.output
    assert client.check_output("cat /share/local && rm /share/local") == "mine"


def test_an_address_outside_the_cluster_is_refused(rig, client):
    source = rig.guest("vm1").address
    device = client.check_output("ip -o route get %s", source).split()[2]
    client.check_output("ip address add %s dev %s", f"{OUTSIDER}/32", device)
    client.check_output("ip route add %s dev %s src %s", source, device, OUTSIDER)
    mount = client.run("mount -t nfs -o retry=0,nosharecache %s /mnt", f"{source}:/share")
    assert mount.failed and "access denied" in mount.stderr, mount


def test_the_share_is_back_after_both_reboot(rig, client):
    guests = [rig.guest("vm1"), rig.guest("vm2")]
    boots = [guest.boot_id() for guest in guests]
    for guest in guests:
        guest.reboot(wait=False)
    for guest, boot in zip(guests, boots, strict=True):
        guest.wait(boot)
    assert client.file("/share/note").content_string == "shared\n"
