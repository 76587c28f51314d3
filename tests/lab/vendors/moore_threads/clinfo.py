"""clinfo. It exits 0 with no platform, also where only the library path or the user's groups are wrong."""

import ctypes
from pathlib import Path

from labnode.state import vendor_hooks


def has_platform():
    try:
        ctypes.CDLL(Path("/etc/OpenCL/vendors/MT.icd").read_text().strip())
    except OSError:
        return False
    return vendor_hooks("moore_threads").may_open()


found = has_platform()
print(f"{'Number of platforms':<50}{int(found)}")
if found:
    print(f"  {'Platform Name':<48}Moore Threads OpenCL")
    print(f"  {'Driver Version':<48}20241025 release stand-in")
