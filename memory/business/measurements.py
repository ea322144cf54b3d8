"""A body's measurements, and finding them in a text, whether a customer's or a size chart's."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, cast

from pydantic import BaseModel, ConfigDict, Field

from memory.text.normalize import HAN
from memory.text.quantities import UNIT, Quantity, Unit, quantities, unit_named

Dimension = Literal["height_cm", "weight_kg", "age_years", "foot_cm", "chest_cm", "waist_cm", "hips_cm"]

_NAMES = {
    "foot_cm": "[脚足]长?|f(?:oo|ee)t(?: length)?",
    "height_cm": "身高|身长|个子|height|tall",
    "weight_kg": "体重|weigh(?:t|s|ing)?",
    "age_years": "年龄|age[sd]?",
    "chest_cm": "胸围|chest|bust",
    "waist_cm": "腰围?|waist",
    "hips_cm": "臀围|hips?",
    # Of the garment, and so no measure of its wearer.
    "garment": "[衣袖裤裙内]长|[肩脚]宽|length|sleeves?|shoulders?|inseam|inside leg|width",
}
_LABEL = re.compile(
    "(?<![a-z])(?:{})(?![a-z])".format("|".join(f"(?P<{name}>{words})" for name, words in _NAMES.items()))
    + rf"(?:(?: ?[(/,]| in) ?(?P<unit>{UNIT})\)?)?"
)
# What may stand between a label and its number.
_LEADS_TO = re.compile(r"[^\d,;。\n]{0,14}")
_UNITS: dict[Dimension, Unit] = {"weight_kg": "kg", "age_years": "years"}
_LIKELY: dict[Dimension, tuple[float, float]] = {
    "height_cm": (45, 230),
    "weight_kg": (2, 250),
    "age_years": (0, 110),
    "foot_cm": (7, 35),
    "chest_cm": (35, 180),
    "waist_cm": (35, 180),
    "hips_cm": (35, 190),
}


class Measurements(BaseModel):
    """What is known of the body that a size is wanted for."""

    model_config = ConfigDict(frozen=True)

    height_cm: float | None = Field(default=None, gt=0)
    weight_kg: float | None = Field(default=None, gt=0, description="One 斤 is 0.5 kg")
    age_years: float | None = Field(default=None, ge=0)
    foot_cm: float | None = Field(default=None, gt=0, description="The length of the foot")
    chest_cm: float | None = Field(default=None, gt=0)
    waist_cm: float | None = Field(default=None, gt=0)
    hips_cm: float | None = Field(default=None, gt=0)

    def known(self) -> dict[Dimension, float]:
        return cast(dict[Dimension, float], self.model_dump(exclude_none=True))


class Label(NamedTuple):
    """A word such as 身高, and the unit that it names, as in `Weight (lb)`. A garment's length has no dimension."""

    start: int
    end: int
    dimension: Dimension | None
    unit: str | None


def labels(folded: str) -> list[Label]:
    found = []
    for label in _LABEL.finditer(folded):
        name = next(name for name in _NAMES if label[name])
        found.append(Label(*label.span(), None if name == "garment" else cast(Dimension, name), label["unit"]))
    return found


def labelled(folded: str) -> list[tuple[Label | None, Quantity]]:
    """Each quantity of the text, with the label that leads to it or, as in "32 inch waist", follows it."""
    amounts = quantities(folded)
    spare = [label for label in labels(folded) if not any(q.start <= label.start < q.end for q in amounts)]
    pairs = []
    for amount in amounts:
        before = [
            one for one in spare if one.end <= amount.start and _LEADS_TO.fullmatch(folded, one.end, amount.start)
        ]
        after = [one for one in spare if one.start >= amount.end and folded[amount.end : one.start] in (" ", "的")]
        label = next((one for one in [*before[-1:], *after] if _suits(one, amount)), None)
        spare = [one for one in spare if one is not label]
        pairs.append((label, amount))
    return pairs


def measured(pairs: Sequence[tuple[Label | None, Quantity]], text: str) -> dict[Dimension, Quantity]:
    """The likely measurements among the pairs, in centimetres, kilograms and years. The last of each kind counts."""
    found: dict[Dimension, Quantity] = {}
    # Heights first, since they tell which unit a bare weight is in.
    for label, amount in sorted(pairs, key=lambda pair: _dimension(*pair) != "height_cm"):
        if not (dimension := _dimension(label, amount)):
            continue
        if label and label.unit and not amount.unit:
            amount = amount.scaled(*unit_named(label.unit))
        unit = _UNITS.get(dimension, "cm")
        scales = [1.0] if amount.unit == unit else [] if amount.unit else _scales(dimension, amount, found, text)
        least, most = _LIKELY[dimension]
        if likely := [scale for scale in scales if least <= _typical(amount) * scale <= most]:
            found[dimension] = amount.scaled(unit, likely[0])
    return found


def _suits(label: Label, amount: Quantity) -> bool:
    return amount.unit in (None, _UNITS.get(label.dimension, "cm") if label.dimension else "cm")


def _dimension(label: Label | None, amount: Quantity) -> Dimension | None:
    if label:
        return label.dimension
    if amount.unit == "cm":
        return "foot_cm" if _typical(amount) < _LIKELY["foot_cm"][1] else "height_cm"
    return next((dimension for dimension, unit in _UNITS.items() if unit == amount.unit), None)


def _typical(amount: Quantity) -> float:
    return amount.low if amount.high == float("inf") else (amount.high + (amount.low or amount.high)) / 2


def _scales(dimension: Dimension, amount: Quantity, found: dict[Dimension, Quantity], text: str) -> list[float]:
    """The units that a bare number may be in, likeliest first."""
    value = _typical(amount)
    if dimension == "weight_kg":
        lighter = 0.5 if HAN.search(text) else 0.4536
        if not (height := found.get("height_cm")):
            return [1] if 45 <= value < 70 else [lighter] if value >= 110 else []
        metres = _typical(height) / 100
        thinnest, stoutest = (15.5, 32) if metres >= 1.4 else (12.5, 23)  # As body mass indexes.
        fitting = [scale for scale in (1, lighter) if thinnest <= value * scale / metres**2 <= stoutest]
        return fitting if len(fitting) == 1 else []
    if dimension in ("chest_cm", "waist_cm", "hips_cm"):
        return [1] if value >= 55 else [] if HAN.search(text) else [2.54]  # 腰围28 is a trouser size.
    return [1, 100] if dimension == "height_cm" else [1, 0.1]
