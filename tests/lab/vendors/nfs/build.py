"""NFS needs no packages of its own: Debian's are real, and hooks.py stands in for the kernel's part."""


def build(mirror, artifacts):
    pass
