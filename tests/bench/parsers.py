"""How the parsers' time grows with their input: python tests/bench/parsers.py [--all] [--megabytes 100]"""

import argparse
import json
import sys
import time
from dataclasses import asdict
from functools import partial
from itertools import count
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "collections"), str(ROOT)]

from ansible_collections.accelops.cluster.plugins.filter.parse_output import PARSERS  # noqa: E402
from tests.unit.parsers.samples import DMESG, SAMPLES  # noqa: E402

CHATTER = "[  100.000000] audit: type=1400 apparmor=STATUS operation=profile_load profile=unconfined pid=4242\n"


def repeated(text, size):
    return text * (size // len(text))


def distinct_events(size):
    lines, written = [], 0
    for number in count():
        device = f"{number >> 8:04x}:{number & 255:02x}:00"
        lines.append(f"[  100.000000] NVRM: Xid (PCI:{device}): {13 if number % 9 else 48}, pid=4242, name=a job\n")
        written += len(lines[-1])
        if written >= size:
            break
    return "".join(lines)


def cases(every_tool):
    yield "dmesg", "2% events", partial(repeated, DMESG + CHATTER * 95)
    yield "dmesg", "all distinct events", distinct_events
    yield "dmesg", "one line", partial(repeated, DMESG.replace("\n", " "))
    for tool, sample in SAMPLES.items() if every_tool else ():
        yield tool, "sample repeated", partial(repeated, sample)
        yield tool, "sample on one line", partial(repeated, sample.replace("\n", " "))


def measure(tool, text):
    start = time.process_time()
    result = PARSERS[tool](text)
    return time.process_time() - start, result


def main():
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("--all", action="store_true", help="every parser, not only the kernel log's (minutes)")
    cli.add_argument("--megabytes", type=float, default=100, help="the larger size; the smaller is a tenth of it")
    args = cli.parse_args()
    size = int(args.megabytes * 1e6)
    print(f"CPU seconds for {args.megabytes / 10:g} and {args.megabytes:g} MB. A ratio of 10 is linear.")
    for tool, name, make in cases(args.all):
        small, _ = measure(tool, make(size // 10))
        large, result = measure(tool, make(size))
        note = f"result {len(json.dumps(asdict(result))) / 1000:.1f} KB" if tool == "dmesg" else result.error or ""
        print(f"{tool:19}{name:20}{small:7.2f}{large:7.2f}  ratio {large / max(small, 1e-6):5.1f}  {note[:50]}")


if __name__ == "__main__":
    main()
