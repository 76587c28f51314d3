import json

PLAYBOOK = "molecule/vm-paddle/converge.yml"
NAME = "paddle-mlu-dev"


def inspect(host):
    return json.loads(host.check_output(f"docker container inspect {NAME}"))[0]


def said(run):
    return " ".join(run.output.split())


def test_paddle_works_on_both_mlus_without_privileges(rig):
    host = rig.host("vm1")
    found = inspect(host)["HostConfig"]
    assert (found["Privileged"], found["ShmSize"]) == (False, 32 << 30)
    assert len(found["Devices"]) == 3
    assert "works well on 2 mlus" in host.check_output("cat /var/lib/accelops/paddle-proof.json")


def test_a_users_work_survives_other_variables_and_docker_is_not_restarted(rig):
    host = rig.host("vm1")
    host.check_output(f"docker exec {NAME} sh -c 'echo mine >/notes; echo saved >/work/notes'")
    host.check_output(f"docker stop --time 0 {NAME}")
    host.check_output("docker run --detach --network none paddle-mlu:stand-in sleep 3000")
    before = inspect(host)["Id"], host.check_output("cat /run/docker.pid")

    run = rig.play(PLAYBOOK, mlu_paddle_shm_size="64G", container_runtime_daemon={"labels": ["rack=7"]})
    assert run.returncode == 0, run.output
    assert "was kept, though it differs from the variables in: shared memory" in said(run)
    assert "so it was only reloaded" in said(run)
    assert (inspect(host)["Id"], host.check_output("cat /run/docker.pid")) == before
    assert host.check_output(f"docker exec {NAME} ls /notes") == "/notes"
    assert "rack=7" in host.check_output("docker info")


def test_on_request_it_is_replaced_from_a_registry_and_a_missing_library_is_named(rig):
    host = rig.host("vm1")
    image = "127.0.0.1:5000/paddle-mlu:no-mluops"
    run = rig.play(PLAYBOOK, mlu_paddle_image=image, mlu_paddle_image_archive=None, mlu_paddle_recreate=True)
    assert run.returncode != 0
    assert f"Paddle in the container {NAME} cannot load libmluops.so" in said(run), run.output
    assert inspect(host)["Config"]["Image"] == image
    assert host.check_output("cat '/data/my projects/notes'") == "saved"
