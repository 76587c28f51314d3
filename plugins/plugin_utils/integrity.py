"""Whether a downloaded file is whole, judged by its own format, since most vendors publish no checksum."""

from __future__ import annotations

import bz2
import gzip
import hashlib
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

CHUNK = 1 << 20
TAR_OPENERS: dict[tuple[str, ...], Callable[..., Any]] = {
    (".tar.gz", ".tgz"): gzip.open,
    (".tar.bz2", ".tbz", ".tbz2"): bz2.open,
    (".tar.xz", ".txz"): lzma.open,
    (".tar",): open,
}


def digest(stream: IO[bytes], algorithm: str = "sha256") -> str:
    total = hashlib.new(algorithm, usedforsecurity=False)
    while chunk := stream.read(CHUNK):
        total.update(chunk)
    return total.hexdigest()


def damage(path: Path, name: str) -> str | None:
    """What is wrong with the file, which should be of the kind that `name` says."""
    try:
        _check(path, name)
    except (ValueError, EOFError, OSError, tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
        return str(error)
    return None


def _check(path: Path, name: str) -> None:
    with path.open("rb") as stream:
        head = stream.read(1 << 16)
    if not head:
        raise ValueError("it is empty")
    if head.lstrip()[:14].lower().startswith((b"<!doctype html", b"<html")):
        raise ValueError("it is a web page, perhaps a login form")
    for suffixes, opener in TAR_OPENERS.items():
        if name.endswith(suffixes):
            with opener(path, "rb") as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
                archive.getmembers()
                digest(stream)  # the compressor checks its own sum at the very end
    if name.endswith((".zip", ".whl")):
        with zipfile.ZipFile(path) as bundle:
            if member := bundle.testzip():
                raise ValueError(f"its member {member} is damaged")
    elif name.endswith(".deb"):
        _check_deb(path)
    elif name.endswith(".run"):
        _check_runfile(path, head)
    elif name.endswith(".rpm") and not head.startswith(b"\xed\xab\xee\xdb"):
        raise ValueError("it is not an rpm package")
    elif name.endswith((".gpg", ".pub", ".asc", ".key")) and not (head[0] & 0x80 or b"BEGIN PGP PUBLIC" in head):
        raise ValueError("it is not an OpenPGP key")


def _check_deb(path: Path) -> None:
    members = []
    with path.open("rb") as stream:
        if stream.read(8) != b"!<arch>\n":
            raise ValueError("it is not a Debian package")
        while header := stream.read(60):
            size = int(header[48:58])
            members.append(header[:8])
            if size < 0 or stream.tell() + size > path.stat().st_size:
                raise ValueError("it is cut short")
            stream.seek(size + size % 2, 1)
    if b"data.tar" not in members:
        raise ValueError("it is cut short")


def _check_runfile(path: Path, head: bytes) -> None:
    """A Makeself header states the size and the MD5 sum of the payload that follows it."""
    if not head.startswith(b"#!"):
        raise ValueError("it is not a self-extracting installer")
    size = re.search(rb'^filesizes="(\d+)"', head, re.MULTILINE)
    md5 = re.search(rb'^MD5="(?!0{32})([0-9a-f]{32})"', head, re.MULTILINE)
    if size and int(size[1]) >= path.stat().st_size:
        raise ValueError("it is cut short")
    if size and md5:
        with path.open("rb") as stream:
            stream.seek(-int(size[1]), 2)
            if digest(stream, "md5") != md5[1].decode():
                raise ValueError("its payload does not match its own checksum")
