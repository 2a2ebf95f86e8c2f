"""Numbers as people write them, by one convention for each column."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from layerbook.data.table import Mask
from layerbook.design.data import Decimal
from layerbook.program.encoding import Doubles

_CURRENCY = r"(?:(?:US|R|A|C)?\$|[€£¥₹₩₽]|EUR|USD|GBP|CHF)"
_DECORATED = r"[^-+.,\deE]"


def _pattern(decimal: str, grouping: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{grouping} ']\d{{2,3}})*[{grouping} ']\d{{3}})"
    return rf"[-+]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"


_PATTERNS: dict[Decimal, str] = {".": _pattern(".", ","), ",": _pattern(",", ".")}


@dataclass(frozen=True)
class Numerals:
    """Texts without their currency, percent signs and brackets, and the marks that each fits."""

    bare: pd.Series
    is_percentage: Mask
    unit: str | None
    fits: dict[Decimal, Mask]

    @classmethod
    def of(cls, texts: pd.Series, unit: str | None = None) -> Numerals:
        """`unit` is the one that the cells may end in. Left out, it is the one that most do."""
        bare, is_percentage = texts, np.zeros(len(texts), bool)
        if texts.str.contains(_DECORATED).any() or texts.str.endswith("-").any():
            bare = _undecorated(texts)
            unit = unit or _shared_unit(bare)
            is_percentage = bare.str.endswith("%").to_numpy()
            bare = bare.str.removesuffix("%").str.removesuffix(unit or "").str.strip()
        fits = {mark: bare.str.fullmatch(form).to_numpy() for mark, form in _PATTERNS.items()}
        return cls(bare, is_percentage, unit, fits)

    @property
    def is_numeral(self) -> Mask:
        return self.fits["."] | self.fits[","]

    def proven_mark(self) -> Decimal | None:
        """The mark of most of the texts that can be read in one way only."""
        dots = np.count_nonzero(self.fits["."] & ~self.fits[","])
        commas = np.count_nonzero(self.fits[","] & ~self.fits["."])
        return None if dots == commas == 0 else "." if dots >= commas else ","

    def two_ways(self) -> pd.Series:
        """Texts such as 1,234, whose value depends on the mark."""
        either = self.bare[self.fits["."] & self.fits[","]]
        return either[either.str.contains("[.,]")]

    def values(self, mark: Decimal) -> Doubles:
        """NaN where a text is no number by this mark."""
        grouping = "," if mark == "." else "."
        plain = self.bare[self.fits[mark]].str.replace(f"[{grouping} '+]", "", regex=True)
        values = np.full(len(self.bare), np.nan)
        values[self.fits[mark]] = plain.str.replace(",", ".").astype("float64[pyarrow]")
        return np.where(self.is_percentage, values / 100, values)

    def are_codes(self) -> bool:
        """Leading zeros and very long numbers would not survive as floats."""
        whole = self.bare[self.is_numeral]
        return bool(whole.str.fullmatch(r"0\d+|\d{16,}").any() and whole.str.isdigit().all())


def _shared_unit(texts: pd.Series) -> str | None:
    """As in `12.5 kg`. A capital that touches its number, as in `12A`, makes a code."""
    sample = texts[texts.str.contains(r"\d")].iloc[:200]
    units = sample.str.extract(
        r"^[-+]?[\d.,]*\d(?: +([^\W\d][\w/]{0,7})|\s*([a-zµμ°][^\W\d]{0,3}(?:/\w+)?))$"
    )
    counts = units[0].fillna(units[1]).value_counts()
    return str(counts.index[0]) if len(counts) and counts.iloc[0] > 0.7 * len(sample) else None


def _undecorated(texts: pd.Series) -> pd.Series:
    if not texts.str.isascii().all():
        texts = texts.str.normalize("NFKC")  # wide digits, and narrow or unbreakable spaces
    rewrites = [
        ("[−–]", "-"),
        ("’", "'"),
        ('^="(.*)"$|^\'(.*)$', r"\1\2"),
        (rf"^{_CURRENCY} *-$|^- *{_CURRENCY}$", "0"),
        (rf" *{_CURRENCY} *", ""),
        (r"^\( *(.*?) *\)$", r"-\1"),
        (r"^([\d.,' ]*\d)-$", r"-\1"),
        (r"^([-+]) +", r"\1"),
        (r"(\d) ?k$", r"\1e3"),  # thousands, which taken off as a unit would shrink the number
        (r"(\.\d*)[dD]([-+]\d+)$", r"\1e\2"),  # Fortran's exponent
    ]
    for pattern, replacement in rewrites:
        texts = texts.str.replace(pattern, replacement, regex=True)
    return texts


def number_text(value: Any) -> str:
    """The shortest spelling that reads back as the same float."""
    return repr(float(value) + 0.0).removesuffix(".0")


def plain_number(text: str) -> float | None:
    """The value of `1`, `+1.0` or `1e0`, but not of the code `001`."""
    if re.fullmatch(r"[-+]?(0|[1-9]\d{0,14})(,00?|\.\d*)?([eE][-+]\d\d)?", text, re.ASCII):
        return float(text.replace(",", "."))
    return None
