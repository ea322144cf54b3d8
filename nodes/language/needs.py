"""What a shopper wants, and the body that it is for. Only closed things are read here: numbers, units and negation."""

import math
import re
from decimal import Decimal

from memory.business.measurements import Dimension, Label, Measurements, labelled, measured
from memory.business.product_search import Need
from memory.text.normalize import clean, fold
from memory.text.quantities import Quantity, quantities

_LONGEST_TEXT = 1000
_LEEWAY = 0.2  # What "around" allows on either side of a price.
_CHILD_YEARS, _BABY_YEARS = 13, 2

_BUDGET = re.compile(r"(?:预算|价[位格钱]|budget|spend|pay|price)[^\d,;。]{0,10}$")
_NEGATED = re.compile(r"(?:n'?t|\bnot|\bnever|不想|不能|别)[^,;.!?。]{0,24}$")
_ROUGHLY = re.compile(r"(?:around|about|roughly|大[概约]|~) ?$|^ ?(?:左右|上下|多|ish\b|or so)")
_SORTS = {
    "cheapest": re.compile(r"cheapest|least expensive|lowest price|最便宜|(?:哪.|个)便宜|最低价|价格?最低|最实惠"),
    "dearest": re.compile(r"dearest|most expensive|priciest|最贵|最高端"),
}
# What is ruled out ends with its clause, or where the next wish begins.
_END = r"(?:的|(?=[,;.!?。\n但想要]|(?<![a-z]) |有没有|推荐|\b(?:but|please|for|that|in|on|under|i)\b|$))"
_THING = r"([^,;.!?。的\n]{1,40}?)"
_WHOLE_CLAUSE = r"(?<![^ ,;。])[有含带]?([^ ,;.!?。对]{1,12}?)"
_RULED_OUT = re.compile(
    rf"(?:(?<!要)不要|不想要|别要|不喜欢|不能[有含吃穿用]|(?<![含带])不[含带]|不吃|(?<!有)没有|除了)"
    rf"[有含带]?(?! ){_THING}(?:以?外)?{_END}"
    rf"|对{_THING}过敏|{_WHOLE_CLAUSE}"
    r"(?:过敏|的?就?(?:(?<!要)不要了?|不行|除外|不考虑|算了|免了|[用吃穿受]不了|不能[用吃穿])(?![^ ,;.!?。]))"
    r"|无(?![线论所人印绳缝痕])([糖盐]|[\u3400-\u9fff]{2})"
    r"|\b(?:no(?! idea)|not(?! sure| too)|nothing|without|except|other than|anything but|allergic to|free (?:of|from)"
    rf"|(?:do(?:es)?n'?t|do not|can'?t|cannot) (?:want|like|have|contain|eat|wear)|isn'?t) (?!to ){_THING}{_END}"
    r"|\bnon[- ](?!stick|slip)([a-z]+)"
    r"|\b([a-z]{3,20})(?:[- ]free(?! ship| deliver| return)| allerg(?:y|ies))\b"
)
# A span of time is an age only with one of these.
_OF_AGE = re.compile(r"岁|龄|old|y/?o|个月(?:大|的?[宝婴孩]|$)")
_NO_BODY = re.compile(r"(?:穿|拍|买|选|size|wear|take|还是|or) ?$")
_SPEAKER = re.compile(r"(?:^|[我他她]|本人|i'?m|i am|he's) ?$")


def read_need(text: str) -> Need:
    """The budget, the order by price and what is ruled out. The other words, less measurements, are the query."""
    folded = fold(clean(text[:_LONGEST_TEXT]))
    bodily = _body(folded)
    least = most = None
    # One length or weight alone may be that of the goods.
    spans = [(amount.start, amount.end) for name, amount in bodily.items() if len(bodily) > 1 or name == "age_years"]
    for amount in quantities(folded):
        if all(amount.start != other.start for other in bodily.values()) and (prices := _prices(folded, amount)):
            least, most = prices[0] or least, prices[1] or most
            spans.append((amount.start, amount.end))
    for start, end in spans:
        folded = folded[:start] + "," * (end - start) + folded[end:]

    sort = next((name for name, words in _SORTS.items() if words.search(folded)), "best")
    for words in _SORTS.values():
        folded = words.sub(",", folded)
    ruled_out = [found[found.lastindex or 0].strip() for found in _RULED_OUT.finditer(folded)]
    query = _RULED_OUT.sub(",", folded)
    if (age := bodily.get("age_years")) and age.low < _CHILD_YEARS:
        query += ",baby" if age.low < _BABY_YEARS else ",kids"
    query = re.sub(r" ?,[ ,]*", ", ", query).strip(" ,")
    return Need.model_validate(
        {"query": query, "min_price": least, "max_price": most, "ruled_out": ruled_out, "sort": sort}
    )


def read_measurements(text: str) -> Measurements:
    """The measurements in a message about sizes. A bare number is left out unless only one unit makes sense of it."""
    found = _body(fold(clean(text[:_LONGEST_TEXT])))
    return Measurements(**{name: round((amount.low + amount.high) / 2, 2) for name, amount in found.items()})


def without_measurements(text: str) -> str:
    """The text less a height and a weight, which are no size of the goods. Folded, if it had any."""
    folded = fold(clean(text))
    if len(found := _body(folded[:_LONGEST_TEXT])) < 2:
        return text
    for amount in found.values():
        folded = folded[: amount.start] + " " * (amount.end - amount.start) + folded[amount.end :]
    return folded


def _body(folded: str) -> dict[Dimension, Quantity]:
    pairs = [(label, amount) for label, amount in labelled(folded) if amount.low > 0 and amount.high < math.inf]
    # An unlabelled length is more often the goods' than a foot's.
    pairs = [(label, amount) for label, amount in pairs if label or amount.unit != "cm" or amount.low >= 70]
    pairs = [
        (label, amount)
        for label, amount in pairs
        if label or amount.unit != "years" or _OF_AGE.search(folded, amount.start, amount.end + 3)
    ]
    bare = [
        amount
        for label, amount in pairs
        if not (label or amount.unit or _prices(folded, amount) or folded.startswith(("码", "号"), amount.end))
        and not _NO_BODY.search(folded, 0, amount.start)
    ]
    found = measured(pairs, folded)
    tall = next((amount for amount in bare if 140 <= amount.low <= 210), None)
    if tall and "height_cm" not in found:
        pairs.append((Label(0, 0, "height_cm", None), tall))
        bare.remove(tall)
    if bare and "weight_kg" not in found and (tall or "height_cm" in found):
        pairs.append((Label(0, 0, "weight_kg", None), bare[0]))
    guessed = measured(pairs, folded)
    # With no weight beside it, 168 is a height only straight after "I'm".
    return guessed if not tall or "weight_kg" in guessed or _SPEAKER.search(folded, 0, tall.start) else found


def _prices(folded: str, amount: Quantity) -> tuple[Decimal | None, Decimal | None] | None:
    """The least and the most that the quantity allows, if it is a price."""
    before, after = folded[max(0, amount.start - 20) : amount.start], folded[amount.end : amount.end + 8]
    is_rough = any(found.end() == len(before) for found in _ROUGHLY.finditer(before)) or _ROUGHLY.match(after)
    is_hinted = amount.low != amount.high or is_rough or _BUDGET.search(before)
    if amount.unit != "money" and (amount.unit or not is_hinted):
        return None
    low, high = amount.low, amount.high
    if high == math.inf and _NEGATED.search(folded, 0, amount.start):
        low, high = 0, low
    elif low == high:
        low, high = (low * (1 - _LEEWAY), high * (1 + _LEEWAY)) if is_rough else (0, high)
    if _BUDGET.search(before) and is_rough:
        low = 0
    return Decimal(f"{low:.2f}") if low else None, Decimal(f"{high:.2f}") if high < math.inf else None
