import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl import dat
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl.sizing import Plan

PLAN = Plan(20000, 256, 2, 4)
TEXT = dat.write(PLAN, {}).text


def edited(**lines):
    return "\n".join(lines.get(f"line{number}", line) for number, line in enumerate(TEXT.split("\n"), start=1))


def firsts(text):
    return [line.split()[0] for line in text.splitlines()[3:]]


def test_each_value_is_on_the_line_where_hpl_reads_it():
    found = " ".join(firsts(dat.write(PLAN, {"bcast": 5, "l1": 1}).text))
    assert found == "6 1 20000 1 256 0 1 2 4 16.0 1 2 1 4 1 2 1 1 1 5 1 1 1 64 1 0 0 8"


@given(st.builds(Plan, *[st.integers(1, 2**31 - 1)] * 4))
def test_what_is_written_reads_back(plan):
    assert dat.read(dat.write(plan, {}).text).plans == (plan,)


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("  ", "\t\u00a0"),
        "\n\n" + TEXT,
        TEXT + "#### for PTRANS\n0\n\n",
        edited(line1="", line2=""),
        edited(line2="x" * 400),
        edited(line4="8 to a file"),
        edited(line13="-16.0 check nothing"),
        edited(line6="20000 900000 a second size that the count leaves out"),
    ],
)
def test_a_file_as_people_type_it(typed, tmp_path):
    (tmp_path / "HPL.dat").write_bytes(typed.encode())
    found = dat.load(str(tmp_path / "HPL.dat"))
    assert found.plans == (PLAN,)
    assert firsts(found.text) == firsts(TEXT)
    assert max(map(len, found.text.splitlines())) < 254


def test_lists_multiply():
    found = dat.read(edited(line5="2", line6="10 20", line10="2", line11="1 2", line12="4 4", line22="2", line23="0 1"))
    assert (len(found.plans), found.variants, found.ranks) == (4, 2, 8)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "it has 1 lines"),
        (edited(line5="2"), "line 6 must begin with 2 numbers"),
        (edited(line6="20,000 Ns"), "line 6"),
        (edited(line8="0 NBs"), "line 8"),
        (edited(line7="21"), "line 7 .* to 20"),
        (edited(line29="no"), "line 29"),
        (TEXT * 100, "over 65536"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_refused_by_line(text, words):
    with pytest.raises(Refusal, match=words):
        dat.read(text)


@given(st.integers(1, 31), st.text())
def test_any_line_gives_a_file_or_a_refusal(number, line):
    with contextlib.suppress(Refusal):
        assert dat.read(edited(**{f"line{number}": line})).text.count("\n") == 31
