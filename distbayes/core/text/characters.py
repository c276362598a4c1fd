"""The rule that splits text into words, as a table that the kernels look each character up in.

A word is a run of letters, digits, accents and underscores, in lower case. An emoji, or a character of a script that
is written without spaces, is a word by itself. Saved models depend on this rule, so it must not change.
"""

import unicodedata
from functools import cache

import numpy as np

# An entry is 0 for a character that separates words. For any other it is the lower-case code point, plus these flags.
ALONE = 1 << 21
LETTER = 1 << 22
CODE_POINT = ALONE - 1

_ASCII, _ALL = 0x80, 0x32400  # the planes beyond hold tags and private characters
_VARIATION_SELECTORS = slice(0xFE00, 0xFE10)
_EMOJI = ((0x2600, 0x27C0), (0x1F300, 0x1FB00))
_UNSPACED_SCRIPTS = (
    (0x0E00, 0x0F00),  # Thai and Lao
    (0x1000, 0x10A0),  # Myanmar
    (0x1780, 0x1800),  # Khmer
    (0x3040, 0x3100),  # Hiragana and Katakana
    (0x3400, 0xA000),  # Han
    (0xF900, 0xFB00),
    (0x20000, _ALL),
)


def characters_for(data: np.ndarray) -> np.ndarray:
    """A table that covers these UTF-8 bytes. The whole of it takes a tenth of a second to build."""
    return _table(_ASCII if data.max(initial=0) < _ASCII else _ALL)


@cache
def _table(size: int) -> np.ndarray:
    table = np.fromiter(map(_entry, range(size)), np.int32, size)
    table[_VARIATION_SELECTORS] = 0
    for start, stop in _UNSPACED_SCRIPTS:
        table[start:stop][table[start:stop] != 0] |= ALONE
    for start, stop in _EMOJI if size == _ALL else ():
        table[start:stop] = np.arange(start, stop) | ALONE
    return table


def _entry(code_point: int) -> int:
    character = chr(code_point)
    kind = unicodedata.category(character)[0]
    if kind not in "LMN" and character != "_":
        return 0
    folded = character.casefold()  # which, unlike `lower`, gives both forms of the Greek sigma one spelling
    return ord(folded if len(folded) == 1 else character.lower()[0]) | (LETTER if kind == "L" else 0)
