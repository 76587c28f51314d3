"""Arms, keeps, withdraws and removes kernel arguments. Whatever GRUB will read is checked before it is in place."""

from __future__ import annotations

import glob
import os
import tempfile
from dataclasses import replace
from typing import Sequence

from ansible_collections.accelops.cluster.plugins.module_utils.boot import cmdline, files, lasting, script, trial
from ansible_collections.accelops.cluster.plugins.module_utils.boot.loader import Loader
from ansible_collections.accelops.cluster.plugins.module_utils.boot.record import PATH, Record
from ansible_collections.accelops.cluster.plugins.module_utils.boot.script import BootError
from ansible_collections.accelops.cluster.plugins.module_utils.probe.run import run

MKCONFIG_S = 600  # os-prober mounts every disk


def _run(argv: Sequence[str], timeout: float = 120) -> str:
    result = run(argv, timeout)
    if result.error:
        raise BootError(result.error)
    return result.stdout


class Editor:
    def __init__(self, loader: Loader, check_mode: bool = False) -> None:
        self.loader, self.tree, self.check_mode = loader, loader.tree, check_mode
        self.record = lasting.recall(loader)
        self.changes: list[tuple[str, str, str]] = []  # a path, before and after

    def arm(self, arguments: Sequence[str]) -> None:
        loader = self.loader
        one_shot = not loader.unwritable_on()
        self._set_trial(trial.menu_entry(loader.entry(), arguments, self.record.added, loader.variables, one_shot))
        self._choose_trial(True)
        # Last, so that a trial which was never armed cannot be taken for one that failed.
        self._remember(tried=list(arguments), tried_from=self.tree.text("/proc/sys/kernel/random/boot_id") or "")

    def withdraw(self, failed: Sequence[str] = ()) -> None:
        """A trial of the `failed` arguments is remembered."""
        self._choose_trial(False)
        self._set_trial("")
        if self.record.tried != list(failed):
            self._remember(tried=[], tried_from="")

    def keep(self, arguments: Sequence[str]) -> None:
        untried = cmdline.lacking(cmdline.split(self.tree.text("/proc/cmdline") or ""), arguments)
        if untried:
            raise BootError(f"The kernel does not run with {' '.join(untried)}. Only tried arguments are kept.")
        line = self._configured_line()
        words = script.values(line, {}) if self.loader.kind != "bls" else self.loader.words(self.loader.entry())
        theirs = cmdline.options(cmdline.change(words, (), self.record.added).apply(words))
        merged = cmdline.options(cmdline.change(theirs, arguments).apply(theirs))
        added = [option for option in cmdline.options(arguments) if option not in theirs]
        defaults = lasting.header(arguments, added) + lasting.defaults_text(
            self.loader, line, arguments, self.record.added
        )
        gone = [option for option in theirs if option not in merged and not option.startswith(cmdline.ACS)]
        self._install(
            arguments,
            kept=list(arguments),
            added=added,
            removed=list(dict.fromkeys(self.record.removed + gone)),
            defaults=defaults,
        )
        self.withdraw()

    def remove(self) -> None:
        """Leaves the node's own arguments, with those that ours had displaced."""
        self.withdraw()
        if self.record.kept or files.block(files.read(lasting.defaults_path(self.loader))):
            self._install(self.record.removed if self.loader.kind == "bls" else (), **vars(Record()))

    def _install(self, arguments: Sequence[str], **remembered: object) -> None:
        loader, retired = self.loader, self.record.added
        path = lasting.defaults_path(loader)
        before = files.read(path)
        self._write(path, files.with_block("" if loader.kind == "grub" else before, str(remembered["defaults"])))
        texts = lasting.snippet_texts(loader, arguments, retired)
        if loader.kind != "bls" and not self.check_mode:
            try:
                texts[loader.path("grub.cfg")] = self._generate(arguments)
            except BootError:
                files.write(path, before)
                raise
        # The record of what is ours is never lost: it is written before they come, and cleared after they go.
        if remembered["kept"]:
            self._remember(**remembered)
        for target, text in texts.items():
            self._write(target, text)
        self._remember(**remembered)

    def _generate(self, arguments: Sequence[str]) -> str:
        loader = self.loader
        with tempfile.TemporaryDirectory() as folder:
            _run([loader.tool("mkconfig"), "-o", f"{folder}/grub.cfg"], MKCONFIG_S)
            fresh = replace(loader, config=files.read(f"{folder}/grub.cfg"))
        self._check_syntax(fresh.config)
        entry = fresh.entry()
        kernel, text = entry.linux or ("", "")
        trial.check_line(kernel, text, arguments, loader.variables)
        words = loader.words(loader.entry())
        expected = cmdline.options(cmdline.change(words, arguments, self.record.added).apply(words))
        present = cmdline.options(fresh.words(entry))
        # grub-mkconfig names the root file system in its own way. With no arguments, ours are on their way out.
        lost = [option for option in expected if option not in present and not option.startswith("root=")]
        if lost and arguments:
            raise BootError(
                f"{loader.folder}/grub.cfg has {' '.join(lost)}, which GRUB's settings lack, so generating it would "
                f"lose that. Add it to {lasting.DEFAULTS}, or drop it with "
                f"`{loader.tool('mkconfig')} -o {loader.folder}/grub.cfg`."
            )
        return fresh.config

    def _configured_line(self) -> str:
        """The arguments that GRUB's settings give without ours."""
        ours = lasting.defaults_path(self.loader)
        paths = [self.tree.path(lasting.DEFAULTS)]
        if self.loader.kind == "grub":
            paths += sorted(path for path in glob.glob(f"{os.path.dirname(ours)}/*.cfg") if path != ours)
        with tempfile.TemporaryDirectory() as folder:
            settings = "\n".join(files.with_block(files.read(path), "") for path in paths)
            files.write(f"{folder}/settings", f"{settings}\n")
            show = '. "$0" >&2; printf "%s %s" "$GRUB_CMDLINE_LINUX" "$GRUB_CMDLINE_LINUX_DEFAULT"'
            result = run(["sh", "-c", show, f"{folder}/settings"], 120)
        if result.error:
            raise BootError(f"GRUB's settings in {lasting.DEFAULTS}* cannot be read: {result.error}")
        return result.stdout

    def _set_trial(self, entry: str) -> None:
        path = self.loader.path("custom.cfg")
        text = files.with_block(files.read(path), entry)
        if entry:
            self._check_syntax(text)
        self._write(path, text)

    def _choose_trial(self, chosen: bool) -> None:
        """What grub-reboot does, but always in the folder from which this GRUB reads."""
        if chosen == (self.loader.variables.get("next_entry") == trial.ID):
            return
        path, setting = self.loader.path("grubenv"), f"next_entry={trial.ID}"
        self.changes.append((path, "", f"{setting}\n") if chosen else (path, f"{setting}\n", ""))
        if not self.check_mode:
            _run([self.loader.tool("editenv"), path, *(("set", setting) if chosen else ("unset", "next_entry"))])
            files.sync(path)

    def _check_syntax(self, text: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            files.write(f"{folder}/grub.cfg", text)
            result = run([self.loader.tool("script-check"), f"{folder}/grub.cfg"], 120)
        if result.error:
            raise BootError(f"The new configuration in {self.loader.folder} was not installed: {result.error}")

    def _write(self, path: str, text: str) -> None:
        before = files.read(path)
        if before != text:
            self.changes.append((path, before, text))
            if not self.check_mode:
                files.write(path, text)

    def _remember(self, **parts: object) -> None:
        before, self.record = self.record, Record(**{**vars(self.record), **parts})
        if before != self.record:
            self.changes.append((self.tree.path(PATH), before.text(), self.record.text()))
            if not self.check_mode:
                self.record.save(self.tree)
