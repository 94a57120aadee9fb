"""Canonical JSON: the one text of a plain value, for plans, digests and comparisons."""

import json

compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True, allow_nan=False).encode
