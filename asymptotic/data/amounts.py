"""Amounts as people write them: with currency signs, decimal commas and marks for thousands."""

import numpy as np
import pyarrow as pa
from pyarrow import compute

from asymptotic.core.types import Floats, Ints
from asymptotic.data.sheet import Sheet

_CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|BRL|kr\.?|zł"
_NUMBER = (
    r"^[-+]?((\d+|[1-9]\d{{0,2}}({group}\d\d\d?)*{group}\d\d\d)({mark}\d*)?|{mark}\d+)"
    r"([eE][-+]?\d\d?)?$"
)
_WITH_MARK = {
    ".": _NUMBER.format(mark=r"\.", group=r"[,'’\pZ]"),
    ",": _NUMBER.format(mark=",", group=r"[.'’\pZ]"),
}


class Amounts:
    """One column. It keeps to one decimal mark and one currency, which its own cells must show."""

    def __init__(self, sheet: Sheet, place: int) -> None:
        self._sheet, self._place = sheet, place
        self._marks, self._currency = list(_WITH_MARK), ""

    def read(self, text: pa.Array, lines: Ints) -> Floats:
        """NaN stands for a blank."""
        coded = text.dictionary_encode()
        which, cells = coded.indices.to_numpy(), coded.dictionary

        def refuse(wrong: np.ndarray, reason: str) -> None:
            if wrong.any():
                row = int(wrong[which].argmax())
                raise self._sheet.fault(lines[row], self._place, text[row].as_py(), reason)

        signs = compute.extract_regex(cells, f"(?P<sign>{_CURRENCY})").field(0).fill_null("")
        self._currency = self._currency or next(filter(None, signs.unique().to_pylist()), "")
        alike = compute.is_in(signs, pa.array(["", self._currency]))
        refuse(~np.asarray(alike), f"is not in {self._currency}, as other amounts are")

        bare = compute.replace_substring_regex(cells, rf"\pZ*({_CURRENCY})\pZ*", "")
        bare = compute.replace_substring_regex(bare, r"^\((.*)\)$|^−(.*)$", r"-\1\2")
        blank = np.asarray(compute.equal(cells, ""))
        fits = {
            mark: blank | np.asarray(compute.match_substring_regex(bare, _WITH_MARK[mark]))
            for mark in self._marks
        }
        self._marks = [mark for mark in fits if fits[mark].all()]
        if not self._marks:
            refuse(~max(fits.values(), key=np.count_nonzero), "is no number that fits the others")
        first, *others = (_numbers(bare, mark, blank) for mark in self._marks)
        # Between commas a point is a decimal mark, unless the column shows otherwise.
        commas = self._sheet.layout.separator == ","
        if others and not (commas and compute.match_substring(bare, ",").true_count == 0):
            reason = "could be read two ways; write amounts without marks for thousands"
            refuse(~blank & (first != others[0]), reason)
        found: Floats = first[which]
        return found


def _numbers(text: pa.Array, mark: str, blank: np.ndarray) -> Floats:
    digits = compute.replace_substring_regex(text, rf"^\+|[^-+\deE{mark}]", "")
    digits = compute.if_else(blank, "nan", compute.replace_substring(digits, ",", "."))
    return np.asarray(digits.cast(pa.float64()))
