"""A text as the words that `from` compares: case folded, without the quotes and sentence punctuation around them.

Nothing else is dropped or unified. To a tool, `-5`, `.env`, `logs/*` or a name in look-alike letters is another value.
"""

from __future__ import annotations

import re

from unicodedata2 import normalize

from remit_engine.functions.text.unicode import fold, normalise
from remit_engine.origins.index import CACHED_WORDS, digest_word
from remit_engine.state.cells import Recent
from remit_engine.unknown import Unknown

OPENERS = "\"'`(‘“„‚«‹»›¿¡"
CLOSERS = "\"'`).,;:!…’”“‘»›«‹،؛।"
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
    "\U00020000-\U0003ffff"
)
"""Thai, Lao, Burmese, Khmer, Japanese and Chinese, as ranges for a character class. They put no space between words."""

SEPARATORS = "、。，；：！？「」『』（）【】《》〈〉—"
"""Punctuation that ends a word without a space."""

_SEPARATE = re.compile(f"([{UNSPACED}])|[{SEPARATORS}]")


def encode_words(text: str) -> str | Unknown:
    """The digests of the words, one after another. In a script without spaces, each character is a word."""
    if not text.isascii():
        if isinstance(readable := normalise(text), Unknown):
            return readable
        text = _SEPARATE.sub(r" \1 ", fold(normalize("NFC", text)))
    else:
        text = text.lower()
    return "".join(map(_encode_token, text.split()))


def _without_punctuation(word: str) -> tuple[str, ...]:
    rest = word.lstrip(OPENERS)
    bare = rest.rstrip(CLOSERS + "?")
    if not bare:
        return (word,)
    dropped = rest[len(bare) :]
    if bare[-1] in "/\\" and dropped.startswith(".."):  # The folder above, and no end of a sentence.
        bare += ".."
    # A question mark may be a wildcard. As a word of its own, it is needed only where the value has one.
    return (bare, "?" * dropped.count("?")) if "?" in dropped else (bare,)


_encode_token = Recent(lambda token: "".join(map(digest_word, _without_punctuation(token))), CACHED_WORDS).__getitem__
