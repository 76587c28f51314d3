import pytest

from tests.lab import spec
from tests.lab.cache import LabError
from tests.lab.node.labnode import grub, models

CONFIG = """
function load_video {
  insmod all_video
}
if [ "${next_entry}" ] ; then
   set default="${next_entry}"
else
   set default="%s"
fi
menuentry 'First' $menuentry_id_option 'first' {
  linux /vmlinuz-2 memmap=4K\\$0x1000 "a=b c"  # A comment.
}
submenu 'More' $menuentry_id_option 'more' {
  menuentry 'Old' $menuentry_id_option 'old' {
    linux /vmlinuz-1
  }
}
source $prefix/custom.cfg
"""
CUSTOM = "menuentry 'Trial' --id trial {\n linux /vmlinuz-2 x=1\\;2;3 y\n}\n"
FIRST = ["/vmlinuz-2", "memmap=4K$0x1000", "a=b c"]


@pytest.mark.parametrize(
    ("default", "environment", "linux"),
    [
        ("0", {}, FIRST),
        ("0", {"saved_entry": "trial"}, FIRST),
        ("0", {"next_entry": "gone"}, FIRST),
        ("old", {}, FIRST),
        ("More>old", {}, ["/vmlinuz-1"]),
        ("${saved_entry}", {"saved_entry": "1>0", "next_entry": ""}, ["/vmlinuz-1"]),
        ("1>0", {"next_entry": "trial"}, ["/vmlinuz-2", "x=1;2"]),
    ],
)
def test_the_boot_chooses_as_grub_does(default, environment, linux):
    assert grub.choose(CONFIG % default, CUSTOM, environment) == linux


@pytest.mark.parametrize("model", models.MODELS)
@pytest.mark.parametrize(("count", "adapters"), [(1, 0), (8, 4), (16, 8)])
def test_every_device_has_its_own_address(model, count, adapters):
    devices = models.pci_devices(model, count, adapters)
    kinds = [device.kind for device in devices]
    assert (kinds.count("accelerator"), kinds.count("adapter")) == (count, adapters)
    assert len({device.bus_id for device in devices}) == len(devices)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nodes: []", "1 to 30 nodes"),
        ("nodes: [{name: a, accelerator: V100}]", "one of A800"),
        ("nodes: [{name: a, faults: {slow: 1}}]", "unknown slow"),
        ("nodes: [{name: a, faults: {network_speed: slow}}]", "not a value"),
        ("nodes: [{name: a}, {name: a}]", "same name"),
        ("nodes: [{name: a, adapters: many}]", "0 to 8"),
    ],
)
def test_a_wrong_lab_file_is_explained(tmp_path, text, message):
    (tmp_path / "lab.yml").write_text(text)
    with pytest.raises(LabError, match=message):
        spec.load(tmp_path / "lab.yml")
