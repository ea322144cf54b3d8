"""Numbers with their units and bounds, as people type them: 1米67, 5'6", 120斤, 20-40㎡, under $50."""

import math
import re
from typing import Literal, NamedTuple

Unit = Literal["cm", "kg", "years", "m2", "people", "ml", "money", "other"]

_UNITS: dict[Unit, dict[str, float]] = {
    "m2": {"m2|平方米|平米|平方|平|sqm|sq\\.? ?m|square met(?:er|re)s?": 1, "sq\\.? ?ft|square f(?:ee|oo)t": 0.0929},
    "years": {"周?岁|years?[ -]old|years?|yrs?|y/?o|y": 1, "个?月龄|个月|months?[ -]old|months?": 1 / 12},
    "ml": {"ml|毫升": 1, "l|升|lit(?:er|re)s?": 1000},
    "cm": {
        "cms?|厘米|公分|centimet(?:er|re)s?": 1,
        "mm|毫米": 0.1,
        "m|米|met(?:er|re)s?": 100,
        "inch(?:es)?|in(?! (?:the|a|my|total|height))|英寸|\"|''|”": 2.54,
        "ft|foot|feet|英尺|'|′": 30.48,
        "尺(?![码寸])": 100 / 3,
    },
    "kg": {"kgs?|kilos?|kilograms?|公斤|千克": 1, "斤": 0.5, "lbs?|pounds?|磅": 0.4536, "stone|st": 6.35},
    "people": {"口人?|个?人|people|persons?|adults": 1},
    "money": {"块钱?|元|rmb|yuan|cny|usd|eur|gbp|dollars?|bucks|euros?|quid|美元|[$€£]": 1},
    "other": {"[个件只双条台套瓶盒包款次天年月%度]|小时|分钟|hours?|days?|pairs?|pcs|packs?": 1},
}
_SCALES = [(re.compile(names), unit, scale) for unit, scales in _UNITS.items() for names, scale in scales.items()]
UNIT = "(?:{})(?![a-z])".format("|".join(names.pattern for names, _, _ in _SCALES))
# What a second number counts after a larger unit: the inches of 5'6, and the pounds of 9 stone 4.
_REMAINDERS = {30.48: 2.54, 6.35: 0.4536, 100 / 3: 10 / 3}

_DIGITS = {character: value for value, character in enumerate("零一二三四五六七八九")} | {"两": 2}
_POWERS = {"十": 10, "百": 100, "千": 1000, "k": 1000, "万": 10_000}
_ENGLISH = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_IN_WORDS = f"(?<![a-z])(?:{'|'.join(_ENGLISH)})(?![a-z])"
# A comma may also part two numbers, as in 165,110斤.
_GROUPED = r"\d\d?(?:,\d{3})+(?!\d| ?(?:斤|lb|cm))|\d{3},000"
_NUMBER = (
    rf"(?<![a-z\d.])(?:{_GROUPED}|\d{{1,9}})(?:\.\d{{1,3}})?(?!\d)(?:[百万]|千(?!克)|k(?![a-z]))?"
    rf"|[一二两三四五六七八九十](?:[零一二两三四五六七八九十百万]|千(?!克)){{0,8}}|{_IN_WORDS}"
)
_AMOUNT = re.compile(rf"(?P<sign>[$€£¥] ?)?(?P<number>{_NUMBER})(?:多?[ -]?(?P<unit>{UNIT})(?P<half>半)?)?")
_REMAINDER = re.compile(rf" ?(\d\d?(?:\.5)?|[零一二三四五六七八九]{{1,2}}|{_IN_WORDS})(?!\.?\d)(?: ?({UNIT}))?")
_RANGE = re.compile(r" ?(?:[-–—~到至]|to) ?")
_AND = re.compile(" and ")
_HOUSEHOLD = re.compile(r"(?:family|household) of $")
_AT_MOST = (
    r"under|below|less than|up to|at most|(?:no|not|nothing|\w+n'?t (?:go|spend|pay)) (?:more than|over|above)"
    r"|max(?:imum)?|within|cheaper than"
    r"|[<≤]|[不别]要?能?(?:超过?|高于)|低于|小于|最[多高大]"
)
_AT_LEAST = r"over|above|more than|at least|[>≥]|不低于|超过|高于|大于|至少"
_BOUND_BEFORE = re.compile(rf"(?<![a-z])(?:(?P<most>{_AT_MOST})|(?P<least>{_AT_LEAST})) ?$")
_BOUND_AFTER = re.compile(
    r" ?(?:(?P<most>及?[以之][下内]|内|封顶|or (?:less|under)|tops)|(?P<least>及?以上|\+|or more))"
)


class Quantity(NamedTuple):
    """An amount or a range of them. An open range starts at 0 or ends at infinity."""

    start: int
    end: int
    low: float
    high: float
    unit: Unit | None

    def scaled(self, unit: Unit, scale: float) -> "Quantity":
        return self._replace(low=self.low * scale, high=self.high * scale, unit=unit)


def quantities(folded: str) -> list[Quantity]:
    """The quantities in a folded text, left to right. A number in words counts only with a unit or a bound."""
    found: list[Quantity] = []
    at = 0
    while amount := _AMOUNT.search(folded, at):
        quantity = _single(folded, amount)
        joint = (_AND if folded.endswith("between ", 0, quantity.start) else _RANGE).match(folded, quantity.end)
        if joint and (upper := _AMOUNT.match(folded, joint.end())):
            quantity = _range(quantity, _single(folded, upper), upper["unit"])
        else:
            quantity = _bounded(folded, quantity)
        at = quantity.end
        is_a_word = not amount["number"][0].isdigit() and not set(amount["number"]) & set("百千万")
        if quantity.unit or not (is_a_word or folded[at : at + 1].encode().isalpha()):
            found.append(quantity)
    return found


def unit_named(name: str) -> tuple[Unit, float]:
    """The unit that a match of `UNIT` belongs to, and how many of that it is."""
    return next((unit, scale) for names, unit, scale in _SCALES if names.fullmatch(name))


def _single(text: str, amount: re.Match[str]) -> Quantity:
    low, high = _value(amount["number"])
    bare = Quantity(*amount.span(), low, high, "money" if amount["sign"] else None)
    if not amount["unit"]:
        return bare._replace(unit="people") if _HOUSEHOLD.search(text, max(0, bare.start - 13), bare.start) else bare
    unit, scale = unit_named(amount["unit"])
    extra, end = scale / 2 * bool(amount["half"]), bare.end
    is_height = scale == 100 and low in (1, 2)
    rest = _REMAINDER.match(text, end) if is_height or scale in _REMAINDERS else None
    if rest and (not rest[2] or unit_named(rest[2])[0] == unit):
        part, end = _value(rest[1])[0], rest.end()
        if is_height:  # 1米7 is 170 cm, and 一米六七 is 167.
            digits = "".join(str(_DIGITS.get(character, character)) for character in rest[1])
            extra = float(digits.ljust(2, "0")) if digits.isdigit() else part
        else:
            extra = part * _REMAINDERS[scale]
    return Quantity(bare.start, end, low * scale + extra, high * scale + extra, unit)


def _range(lower: Quantity, upper: Quantity, unit_name: str | None) -> Quantity:
    if not lower.unit and unit_name:
        lower = lower.scaled(*unit_named(unit_name))
    low, high = sorted([lower.low, upper.high])
    return Quantity(lower.start, upper.end, low, high, upper.unit or lower.unit)


def _bounded(text: str, quantity: Quantity) -> Quantity:
    bound = _BOUND_BEFORE.search(text, max(0, quantity.start - 20), quantity.start)
    if not (bound := bound or _BOUND_AFTER.match(text, quantity.end)):
        return quantity
    low, high = (0, quantity.high) if bound["most"] else (quantity.low, math.inf)
    return Quantity(min(bound.start(), quantity.start), max(bound.end(), quantity.end), low, high, quantity.unit)


def _value(number: str) -> tuple[float, float]:
    """The least and the most that a number says, which differ for one such as 两三百."""
    if number in _ENGLISH:
        value = float(_ENGLISH.index(number) + 1)
    elif number[0].isdigit():
        value = float(number.rstrip("百千万k").replace(",", "")) * _POWERS.get(number[-1], 1)
    elif len(number) > 1 and _DIGITS.get(number[0], -2) + 1 == _DIGITS.get(number[1]):
        return _chinese(number[0] + number[2:]), _chinese(number[1:])
    else:
        value = _chinese(number)
    return value, value


def _chinese(number: str) -> float:
    total, digit, last_place = 0, 0, 1
    for character in number:
        if power := _POWERS.get(character):
            total = (total + digit or 1) * power if power > total else total + (digit or 1) * power
            digit, last_place = 0, power // 10
        else:
            digit = digit * 10 + _DIGITS[character]
            last_place = last_place if digit else 1
    return total + digit * last_place  # 一百二 is 120.
