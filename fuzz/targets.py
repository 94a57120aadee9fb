"""Fuzzes what Remit parses itself: `python -m fuzz.targets TARGET CORPUS [libFuzzer's options]`.

A target raises if Remit crashes on the input, or allows what it must not.
"""

from __future__ import annotations

import sys
from pathlib import Path
from random import Random

from fuzz import authoring, core, hosts
from fuzz.core import as_bytes
from fuzz.mutation import mutate_json

CAPS = ["-max_total_time=120", "-timeout=20", "-rss_limit_mb=1536", "-max_len=16384", "-print_final_stats=1"]
TARGETS = core.TARGETS | authoring.TARGETS | hosts.TARGETS


def main(name: str, corpus: str, *options: str) -> None:
    import atheris

    target, seeds = TARGETS[name]
    Path(corpus).mkdir(parents=True, exist_ok=True)
    with atheris.instrument_imports(include=["remit", "remit_lang", "remit_compiler", "remit_engine"]):
        for number, seed in enumerate(seeds()):
            Path(corpus, f"seed-{number}").write_bytes(as_bytes(seed))
            target(seed)  # It imports what it needs.
    arguments = [name, corpus, f"-artifact_prefix={corpus}-", *CAPS, *options]

    def mutate(data: bytes, size: int, seed: int) -> bytes:
        mutated = mutate_json(data, Random(seed), lambda text: atheris.Mutate(text, len(text) + 40))
        return mutated[:size] if mutated else atheris.Mutate(data, size)

    atheris.Setup(arguments, lambda data: target(data.decode(errors="surrogateescape")), custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
