"""Passes over one JSON Schema. Only `reading` handles drafts, identifiers and anchors; the rest use its graph."""
