"""How one cell's text is read: as a missing value, as a number with or without a unit, or as a category.

`float` alone would take `1_0`, `inf` and the digits of other scripts, so it only sees what is checked here.
"""

import re
import unicodedata

# What stands for no value. `None` and `-` can be categories, so they count in columns of numbers only.
MISSING_TEXT = frozenset(["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", "\\N", "?"])
MISSING_TO_PANDAS = MISSING_TEXT - {"\\N", "?"}  # a model that was fitted through pandas saw these as text
MISSING_NUMBER = MISSING_TEXT | {"None", "none", "na", "NAN", "Null", "n.a.", "-", "--", "\N{EN DASH}", "."}

TRUTHS = {"true": 1.0, "false": 0.0}
CURRENCIES = "$£€¥₹₩₽₺₪฿"
# A longer name or category matches only as it is written. Normalising text can make it 18 times as long.
MAX_FOLDED = 1000

_GROUPERS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_OTHER_MARK = {".": ",", ",": "."}
_NUMBER = {
    mark: re.compile(
        rf"[-+\N{{MINUS SIGN}}]?(?:(?:\d+|[1-9]\d{{0,2}}([{other}{_GROUPERS}])\d{{3}}(?:\1\d{{3}})*)"
        rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?",
        re.ASCII,
    ).fullmatch
    for mark, other in _OTHER_MARK.items()
}
_FOR_FLOAT = {
    mark: str.maketrans({mark: ".", "\N{MINUS SIGN}": "-"} | dict.fromkeys(other + _GROUPERS, ""))
    for mark, other in _OTHER_MARK.items()
}
_SIGN, _DIGITS = r"[-+\N{MINUS SIGN}]?", rf"[.,]?[0-9](?:[0-9.,{_GROUPERS}]{{0,40}}[0-9])?"
_CURRENCY_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN"
_UNIT_FIRST = re.compile(rf"({_SIGN})([A-Z]{{0,2}}[{CURRENCIES}]|{_CURRENCY_CODES})\s?({_SIGN}{_DIGITS})")
_UNIT_LAST = re.compile(rf"({_SIGN}{_DIGITS})\s?((?:[^\W\d_]|[%‰°{CURRENCIES}])(?:[^\W\d_]|[/²³]){{0,9}})")
# The apostrophe by which a CSV, ours included, keeps a spreadsheet from running text as a formula.
_GUARD = re.compile(r"""(^|[;\t\n][ "]*)'(?=[-+=@])""")
_CODE = re.compile(r"(?:\+|(-))?(\d+)(?:[.,](\d*))?", re.ASCII)

_WHOLE_ID = re.compile(r"(-?(?:0|[1-9]\d*))(?:[.,]00?|(?<=^[1-9])e\+(0[5-9]|1[0-5]))", re.ASCII)

# Matches a number such as 1,234, which is a little over one or over a thousand, depending on the decimal mark.
reads_two_ways = re.compile(r"[-+\N{MINUS SIGN}]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII).fullmatch


def number(text: str, mark: str) -> float | None:
    """The value of a number with this decimal mark and no spaces around it."""
    return float(text.translate(_FOR_FLOAT[mark])) if _NUMBER[mark](text) else None


def is_number(text: str) -> bool:
    """Whether a text with no spaces around it is a number, with either decimal mark."""
    return bool(_NUMBER["."](text) or _NUMBER[","](text))


def split_unit(text: str) -> tuple[str, str]:
    """An amount's number and its unit. Any other text comes back whole, with no unit.

    >>> split_unit("($1,813.30)"), split_unit("6,3 %"), split_unit("12+ years")
    (('-1,813.30', '$'), ('6,3', '%'), ('12+ years', ''))
    """
    if text[:1].isdigit() and text[-1:].isdigit():
        return text, ""
    amount = f"-{text[1:-1]}" if text.startswith("(") and text.endswith(")") else text  # as accountants write
    if found := _UNIT_FIRST.fullmatch(amount):
        digits, unit = found[1] + found[3], found[2]
    elif found := _UNIT_LAST.fullmatch(amount):
        digits, unit = found[1], found[2]
    else:
        return text, ""
    return (digits, unit) if is_number(digits) else (text, "")


def canonical(text: str) -> str:
    """A category or label without spaces around it, with its accents in one form, and without a formula's guard."""
    text = text.strip()
    if len(text) > MAX_FOLDED:
        return text
    if "'" in text and unquoted(text) == text:
        text = _GUARD.sub(r"\1", text)
    return unicodedata.normalize("NFC", text)


def unquoted(text: str) -> str:
    """A text without the single quotes that Weka and SQL put around it."""
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] == "'" else text


def spelling_key(text: str) -> str:
    """What the spellings of one category share, whatever their case, spaces, quotes or padding zeros.

    >>> {spelling_key(text) for text in ("1", "1.0", "01", "'1'", "TRUE")}
    {'1'}
    """
    if len(text) > MAX_FOLDED:
        return text
    words = " ".join(unquoted(canonical(text)).casefold().split())
    if words in TRUTHS:
        return as_text(TRUTHS[words])
    code = _CODE.fullmatch(words)
    if not code or ("," in words and reads_two_ways(words)):
        return words
    sign, whole, fraction = code.groups("")
    return f"{sign}{whole.lstrip('0') or '0'}.{fraction}".rstrip("0").rstrip(".")


def as_text(value: object) -> str:
    """A typed value as a file would hold it. A whole number has no fraction, whatever its type."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        return str(int(value))
    return str(value)


def case_id(text: str) -> str:
    """An id in one spelling. pandas gives a whole number a fraction, and R writes a round one with an exponent.

    >>> [case_id(text) for text in ("1001.0", "1e+05", "007", "1.10", "1,000")]
    ['1001', '100000', '007', '1.10', '1,000']
    """
    whole = _WHOLE_ID.fullmatch(text)
    return whole[1] + "0" * int(whole[2] or 0) if whole else text


def folded(name: str) -> str:
    """A name without case, spaces or punctuation: `Mean Radius` and `mean_radius` fold alike."""
    if len(name) > MAX_FOLDED:
        return name
    letters = unicodedata.normalize("NFKC", name).casefold()
    return "".join(letter for letter in letters if unicodedata.category(letter)[0] in "LMN")
