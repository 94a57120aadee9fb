"""Writes plain JSON as YAML that `read_document` reads back unchanged."""

from __future__ import annotations

import sys
from typing import Any

import yaml

from remit_compiler.documents.yaml_reader import NUMBER
from remit_engine import readable


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # PyYAML quotes what YAML 1.1 would misread, but `1e3` and `09` are numbers only in 1.2.
        quoted = NUMBER.fullmatch(data) or not data.isprintable()
        return self.represent_scalar("tag:yaml.org,2002:str", readable(data), '"' if quoted else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def write_yaml(value: Any, *, one_line: bool = False) -> str:
    """The text ends with a line break."""
    width, flow = (sys.maxsize, True) if one_line else (120, None)
    return yaml.dump(value, Dumper=_Dumper, default_flow_style=flow, width=width, sort_keys=False, allow_unicode=True)
