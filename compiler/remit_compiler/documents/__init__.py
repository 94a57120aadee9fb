"""Reads YAML and JSON files, keeping source positions so that every error can name a line."""

from remit_compiler.documents.located import FormatChecker, Located, one_of
from remit_compiler.documents.reading import Document, read_document

__all__ = ["Document", "FormatChecker", "Located", "one_of", "read_document"]
