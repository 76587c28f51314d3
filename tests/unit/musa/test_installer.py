"""The vendor's scripts, played by small ones that install into a temporary folder."""

import json
from pathlib import Path

import pytest

from ansible_collections.accelops.cluster.plugins.module_utils.musa import installer
from ansible_collections.accelops.cluster.plugins.module_utils.trees import TreeError
from tests.unit.musa.scene import tar


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name, path in {"HOME": "musa", "RECORD": "musa/.accelops.json", "UNFINISHED": "unfinished-"}.items():
        monkeypatch.setattr(installer, name, str(tmp_path / path))
    return tmp_path / "musa"


def part(home, name, script, file="install.sh", **more):
    archive = home.with_name(f"{name}.tar.gz")
    archive.write_bytes(tar({f"outer/{name}/{file}": script, "outer/README": ""}))
    given = {"name": name, "origin": archive.name, "archive": str(archive), "script": "install.sh", "proof": name}
    return given | {"arguments": [], "uninstall": False, "python": None} | more


def install(*parts):
    installer.install(list(parts), None, None, 10)


def test_parts_are_installed_from_their_own_folders_and_a_missing_link_is_made(home):
    install(
        part(home, "toolkit", f"mkdir {home}-3.1.0 && cp install.sh {home}-3.1.0/toolkit"),
        part(home, "mccl", f'echo "$@" >{home}/mccl', arguments=["-i"]),
    )
    assert (home.readlink().name, (home / "mccl").read_text()) == ("musa-3.1.0", "-i\n")
    origins = json.loads(Path(installer.RECORD).read_text())["parts"]
    assert origins == {"toolkit": "toolkit.tar.gz", "mccl": "mccl.tar.gz"}
    assert not [*home.parent.glob("unfinished-*"), *home.parent.glob("accelops-*")]


def test_a_wrong_archive_stops_the_upgrade_before_the_old_toolkit_goes(home):
    home.mkdir()
    with pytest.raises(TreeError, match=r"mudnn.tar.gz holds no install.sh"):
        install(part(home, "toolkit", f"rm -r {home}", uninstall=True), part(home, "mudnn", "", file="setup.sh"))
    assert home.exists()


@pytest.mark.parametrize(("script", "said"), [("echo Usage", "left no"), ("echo disk full; exit 3", "disk full")])
def test_a_script_that_installs_nothing_fails_though_the_old_library_was_there(home, script, said):
    home.mkdir()
    (home / "mccl").touch()
    with pytest.raises(TreeError, match=said):
        install(part(home, "mccl", script))
    assert home.with_name("unfinished-mccl").exists()
