"""Reads /sys, /proc and /etc, where any file may be absent, forbidden or gone a moment later."""

from __future__ import annotations

import os


class Tree:
    def __init__(self, root: str = "/") -> None:
        self.root = os.fspath(root)

    def path(self, name: str) -> str:
        return os.path.join(self.root, name.lstrip("/"))

    def under(self, name: str) -> Tree:
        return Tree(self.path(name))

    def exists(self, name: str) -> bool:
        return os.path.lexists(self.path(name))

    def data(self, name: str, size: int = -1, offset: int = 0) -> bytes:
        try:
            with open(self.path(name), "rb", buffering=0) as handle:
                if offset:
                    handle.seek(offset)
                return handle.read(size) or b""
        except OSError:
            return b""

    def text(self, name: str) -> str | None:
        return self.data(name).decode("utf-8", "replace").strip() or None

    def lines(self, name: str) -> list[str]:
        return (self.text(name) or "").splitlines()

    def integer(self, name: str, base: int = 10) -> int | None:
        try:
            return int(self.text(name) or "", base)
        except ValueError:
            return None

    def names(self, folder: str = "") -> list[str]:
        try:
            return sorted(os.listdir(self.path(folder)))
        except OSError:
            return []

    def target(self, link: str) -> str | None:
        try:
            return os.readlink(self.path(link))
        except OSError:
            return None

    def link_name(self, link: str) -> str | None:
        return os.path.basename(self.target(link) or "") or None
