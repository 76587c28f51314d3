import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.accelops.cluster.plugins.module_utils.boot import cmdline, files, lasting, script
from ansible_collections.accelops.cluster.plugins.module_utils.boot.loader import Loader
from ansible_collections.accelops.cluster.plugins.module_utils.probe.tree import Tree
from tests.lab.node.labnode import grub

ACS = cmdline.ACS
OTHERS = [
    *("ro", "quiet", "console=tty1", "console=ttyS0,115200n8", "crashkernel=1G-4G:192M,4G-:512M", "memmap=64G$192G"),
    *("acpi_osi=Windows 2020", "pci=noaer", "intel_iommu=sm_on", "amd_iommu=fullflush", "x.y=a;b", "it's", "a=[*]/&"),
]
RIVALS = [
    *("intel_iommu=off", "intel-iommu=igfx_off,off", "intel_iommu=on", "amd_iommu=off", "iommu=pt", "iommu=nopt"),
    *("iommu=off", "iommu.passthrough=on", "iommu.passthrough=0", "pci=realloc", "pci=noats,realloc=on"),
    *(f"{ACS}pci:1000:C030", f"{ACS}0000:05:00.0;pci:8086:347a,nomsi", ACS),
]
MODES = [["intel_iommu=on", "iommu=pt"], ["iommu.passthrough=0"], ["intel_iommu=off"], ["iommu.passthrough=1"], []]
lines = st.lists(st.sampled_from(OTHERS + RIVALS), max_size=10)
wishes = st.builds(
    lambda mode, realloc, bridges: mode + realloc + ([ACS + ";".join(bridges)] if bridges else []),
    st.sampled_from(MODES),
    st.sampled_from([[], ["pci=realloc=off"]]),
    st.lists(st.sampled_from(["pci:1000:c030", "0000:17:00.0", "0000:05:00.0"]), unique=True),
)


def merged(words, arguments, retired=()):
    return cmdline.change(words, arguments, retired).apply(words)


def as_grub_reads(text):
    (command,) = grub.commands(f"linux {text}", {})
    return command[1:]


@pytest.mark.parametrize(
    ("line", "arguments", "expected"),
    [
        ("ro intel_iommu=off quiet", "intel_iommu=on iommu=pt", "ro quiet intel_iommu=on iommu=pt"),
        ("intel-iommu=igfx_off,off", "intel_iommu=on", "intel-iommu=igfx_off intel_iommu=on"),
        ("iommu=pt iommu.passthrough=Y amd_iommu=off", "iommu.passthrough=0", "iommu.passthrough=0"),
        ("iommu.passthrough=off", "iommu.passthrough=0", "iommu.passthrough=off"),
        ("iommu.passthrough=1", "iommu=pt", "iommu.passthrough=1 iommu=pt"),
        ("pci=noaer,realloc", "pci=realloc=off", "pci=noaer pci=realloc=off"),
        (f"{ACS}01:00.0 {ACS}pci:a:b,noaer", f"{ACS}02:00.0", f"{ACS}01:00.0 {ACS}pci:a:b;02:00.0,noaer"),
        ("ro -- iommu=off", "iommu=pt", "ro iommu=pt -- iommu=off"),
    ],
)
def test_examples(line, arguments, expected):
    assert " ".join(merged(line.split(), arguments.split())) == expected


@given(lines, wishes)
def test_ours_take_effect_and_a_second_merge_changes_nothing(words, arguments):
    result = merged(words, arguments)
    assert set(cmdline.options(arguments)) <= set(cmdline.options(result))
    assert merged(result, arguments) == result


@given(lines, wishes)
def test_only_conflicting_options_are_lost(words, arguments):
    result = merged(words, arguments)
    assert [word for word in result if word in OTHERS] == [word for word in words if word in OTHERS]
    rivals = {rival for option in arguments for rival in cmdline.CONFLICTS.get(option, ())}
    assert set(cmdline.options(words)) - set(cmdline.options(result)) == rivals & set(cmdline.options(words))


@given(st.lists(st.sampled_from([*OTHERS, f"{ACS}pci:1000:C030"]), unique=True), wishes)
def test_retiring_what_was_added_gives_the_line_back(words, arguments):
    added = set(cmdline.options(arguments)) - set(cmdline.options(words))
    assert merged(merged(words, arguments), [], added) == words


@given(lines, wishes, st.sampled_from([script.escape, script.quote]))
def test_grub_hands_the_kernel_the_merged_words(words, arguments, spell):
    text = " ".join(map(spell, words))
    assert script.values(text, {}) == as_grub_reads(text) == words
    assert as_grub_reads(script.rewrite(text, arguments, spell=spell)) == merged(words, arguments)


@given(lines, lines, wishes, st.sampled_from(["", "blscfg"]), st.integers(1, 2))
def test_the_shell_lines_do_what_the_trial_did(always, default, arguments, config, times):
    texts = [" ".join(map(script.escape, words)) for words in (always, default)]
    ours = lasting.defaults_text(Loader(Tree(), "/boot/grub2", config, {}), " ".join(texts), arguments, ())
    shell = f'GRUB_CMDLINE_LINUX=$1 GRUB_CMDLINE_LINUX_DEFAULT=$2\n{ours * times}\nprintf "%s " "$GRUB_CMDLINE_LINUX"'
    shell += ' "$GRUB_CMDLINE_LINUX_DEFAULT"'
    printed = subprocess.run(["sh", "-euc", shell, "sh", *texts], capture_output=True, text=True, check=True).stdout
    assert sorted(as_grub_reads(printed)) == sorted(merged(always + default, arguments))


@given(st.text(alphabet="ab \n#"), st.sampled_from(["", files.BEGIN, files.END]))
def test_a_block_never_takes_other_lines_with_it(text, stray):
    others = f"{stray}{text}\n"
    with_ours = files.with_block(files.with_block(others, "old\n"), "new\n")
    assert (files.block(with_ours), files.with_block(with_ours, "")) == ("new\n", others)


def test_a_file_keeps_its_mode_its_link_and_its_bytes(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_bytes(b"# \xc4\xe3\r\n")
    target.chmod(0o600)
    link.symlink_to(target)
    files.write(str(link), files.read(str(link)) + "more\n")
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"# \xc4\xe3\r\nmore\n", 0o600)
    assert Path(link).is_symlink()
