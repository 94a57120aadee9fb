"""Compares `url` with the web-platform-tests cases: `python -m benchmarks.url_suite DATA`.

DATA holds `urltestdata.json`, itself or in `url/`. `url` takes no base, so a case that has one is used only if its
input starts with `scheme://`. Exits with 1 if a known answer disagrees.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from remit_engine.functions.net.host import read_host
from remit_engine.functions.net.url import Url, read_url
from remit_engine.unknown import Unknown

USUAL_PORTS = {"http:": 80, "https:": 443, "ws:": 80, "wss:": 443, "ftp:": 21}


def agrees(url: Url, case: dict[str, Any]) -> bool:
    if case.get("failure"):
        return False
    port = int(case["port"]) if case["port"] else USUAL_PORTS.get(case["protocol"])
    parts = (case["protocol"][:-1], port, case["pathname"], case["search"][1:])
    # The suite leaves a final dot, a mapped address and the host of an unusual scheme as they are; `host` does not.
    hosts = (case["hostname"], str(read_host(case["hostname"])))
    return (url.scheme, url.port, url.path, url.query) == parts and str(url.host) in hosts


def outcome(case: dict[str, Any]) -> str:
    url = read_url(re.sub("[\ud800-\udfff]", "\ufffd", case["input"]))
    if isinstance(url, Unknown):
        return "refused, as the suite does" if case.get("failure") else f"unknown: {url}"
    if not agrees(url, case):
        print(f"disagrees: {case['input']!a}", file=sys.stderr)
        return "disagrees"
    return "agrees, but `.host` is unknown" if isinstance(url.host, Unknown) else "agrees"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    folder = data / "url" if (data / "url").is_dir() else data
    cases = [case for case in json.loads((folder / "urltestdata.json").read_bytes()) if isinstance(case, dict)]
    absolute = [case for case in cases if case["base"] is None or re.match(r"[A-Za-z][\w+.-]*://", case["input"])]
    counts = Counter({"disagrees": 0})
    counts.update(map(outcome, absolute))
    print(f"{len(absolute)} of {len(cases)} cases need no base")
    for name, count in counts.most_common():
        print(f"{count:5}  {name}")
    return 1 if counts["disagrees"] else 0


if __name__ == "__main__":
    sys.exit(main())
