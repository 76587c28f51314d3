import subprocess

import pytest

from ansible_collections.accelops.cluster.plugins.plugin_utils import interpreter
from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal


@pytest.fixture
def look(tmp_path, monkeypatch):
    """Runs the real script over made-up Pythons, in the order given."""
    monkeypatch.setattr(interpreter, "OLDEST", (3, 9))

    def run(*versions):
        for number, version in enumerate(versions):
            (tmp_path / f"python{number}").write_text(f"#!/bin/sh\necho Python {version}\n" if version else "exit 127")
            (tmp_path / f"python{number}").chmod(0o755)
        script = interpreter.script(places=("absent-python", f"'{tmp_path}'/python?"))
        return subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True).stdout

    return run


def test_the_first_that_will_do_is_taken_and_no_later_one_is_started(look, tmp_path):
    output = look("3.7.9", None, "3.10.14", "3.12.1")
    assert interpreter.choose(output) == f"{tmp_path}/python2"
    assert "3.12.1" not in output


def test_without_one_the_fix_is_named(look):
    with pytest.raises(Refusal, match=r"is Python 3\.7, and modules need 3\.9 .* Install a newer Python"):
        interpreter.choose(look("3.7.9", "2.7.18"))


def test_no_python_at_all_is_left_to_ansible(look):
    assert interpreter.choose(look()) is None


def test_the_users_own_choice_is_blamed_only_if_it_is_too_old(look, tmp_path):
    interpreter.judge_own(look("3.9.1"))
    with pytest.raises(Refusal, match=f"Set ansible_python_interpreter to {tmp_path}/python1"):
        interpreter.judge_own(look("3.7.9", "3.9.1"))
