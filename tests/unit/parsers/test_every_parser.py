import json

import pytest
import yaml
from ansible.errors import AnsibleFilterError
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.accelops.cluster.plugins.filter.parse_output import DOCUMENTATION, PARSERS, parse_output
from ansible_collections.accelops.cluster.plugins.module_utils.parsers import text as text_module
from tests.unit.parsers.samples import SAMPLES

every_tool = pytest.mark.parametrize("tool", SAMPLES)
ODD_WORDS = ["nan", "NaN", "-inf", "1e999", "9" * 5000, "\u00b2", "\u0663", "N/A", "", "|", '"', "<", "null", "\ud800"]
JSON_KEYS = "gpu gpu_data GPU CnmonInfo card0 system PID1 Process process_list process_info value unit error code"
JSON_KEYS += " link_status retired pid Index CardNum Pid MLUMemUsage vram size"
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 3) | st.floats() | st.sampled_from(ODD_WORDS),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(JSON_KEYS.split()), inner, max_size=6),
    max_leaves=10,
)


def assert_sound(text, tool):
    result = parse_output(text, tool)
    json.dumps(result, allow_nan=False)
    assert result["error"] is None or result["error"].strip()


@given(st.text() | JSON_VALUES.map(json.dumps))
def test_arbitrary_text_never_crashes_a_parser(text):
    for tool in SAMPLES:
        assert_sound(text, tool)


@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(ODD_WORDS) | st.text()), max_size=4))
def test_a_damaged_sample_never_crashes_its_parser(edits):
    for tool, text in SAMPLES.items():
        for place, length, word in edits:
            at = int(place * len(text))
            text = text[:at] + word + text[at + length :]
        assert_sound(text, tool)


@every_tool
@pytest.mark.parametrize("word", ["nan", "1e999", "9" * 5000, "\u00b2"], ids=["nan", "1e999", "long", "superscript"])
def test_no_odd_number_crashes_a_parser(tool, word):
    words = SAMPLES[tool].split(" ")
    for at, old in enumerate(words):
        if old[:1].isdigit():
            assert_sound(" ".join([*words[:at], word + old.lstrip("0123456789."), *words[at + 1 :]]), tool)


@every_tool
def test_other_text_is_an_error(tool):
    others = [text for name, text in SAMPLES.items() if name != tool]
    for text in ["", " \n", "{}", "[]", '{"a": 1}', '[{"a":' * 5000, f"sh: 1: {tool}: not found", *others]:
        assert parse_output(text, tool)["error"], text[:80]


@every_tool
@pytest.mark.parametrize(
    "reshape",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.strip(),
        lambda text: "".join(f"\x1b[0;32m{line}\x1b[0m  \n\n" for line in text.splitlines()),
        lambda text: f"sudo: unable to resolve host gpu1\n{text}\nConnection to gpu1 closed.\n",
    ],
    ids=["crlf", "bom", "colour", "noise"],
)
def test_the_way_text_was_saved_changes_nothing(tool, reshape):
    clean = parse_output(SAMPLES[tool], tool)
    assert clean["error"] is None
    assert parse_output(reshape(SAMPLES[tool]), tool) == clean


@every_tool
def test_text_past_the_size_limit_is_refused(tool, monkeypatch):
    monkeypatch.setattr(text_module, "MAX_CHARACTERS", 20)
    assert "the limit is 20" in parse_output(SAMPLES[tool], tool)["error"]


@pytest.mark.parametrize("tool", ["hpl", "ibstat", "mthreads-gmi", "musaInfo", "nccl-tests", "rocminfo"])
def test_too_many_entries_are_refused(tool, monkeypatch):
    monkeypatch.setattr(text_module, "MAX_ENTRIES", 2)
    assert "limit of 2" in parse_output(SAMPLES[tool].partition("Processes:")[0] * 4, tool)["error"]


@pytest.mark.parametrize("tool", ["nvidia_smi", None, ["hpl"]])
def test_an_unknown_tool_is_answered_with_the_known_ones(tool):
    with pytest.raises(AnsibleFilterError, match="nvidia-smi"):
        parse_output("", tool)


@pytest.mark.parametrize("value", [None, 3, b"text", ["line"], {"stdout": ""}])
def test_input_that_is_not_text_is_refused(value):
    with pytest.raises(AnsibleFilterError, match="stdout"):
        parse_output(value, "hpl")


def test_the_documented_tools_are_the_known_ones():
    assert yaml.safe_load(DOCUMENTATION)["options"]["tool"]["choices"] == list(PARSERS)
