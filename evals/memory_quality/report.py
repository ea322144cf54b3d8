"""The scores as a table and as a chart."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

from evals.memory_quality.scoring import CARRIERS, Score
from memory.context import ContextOptions

_STYLES = {
    "window": ("s", "#0072B2"),
    "summary": ("^", "#E69F00"),
    "retrieval": ("D", "#009E73"),
    "hybrid": ("o", "#D55E00"),
}


def table(scores: Sequence[Score]) -> str:
    """In Markdown."""
    header = ["strategy", "window", "top-k", "tokens", "recall", *scores[0].recall_by_kind]
    header += [*(f"in {part}" for part in CARRIERS), "accuracy"]
    rows = [header]
    for score in scores:
        strategy = score.strategy
        shares = [score.recall, *score.recall_by_kind.values(), *score.recall_by_part.values()]
        accuracy = "no model" if score.accuracy is None else f"{score.accuracy:.2f}"
        rows.append(
            [
                *(strategy.name, str(strategy.window or "-"), str(strategy.top_k or "-"), f"{score.tokens:.0f}"),
                *(f"{share:.2f}" for share in shares),
                accuracy + (f" ({score.failed_calls} calls failed)" if score.failed_calls else ""),
            ]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)


def draw(scores: Sequence[Score], title: str, path: Path) -> None:
    figure = Figure(figsize=(8, 4.5), dpi=120, layout="constrained")
    axes = figure.subplots()
    for name, (marker, colour) in _STYLES.items():
        points = [(score.tokens, score.recall) for score in scores if score.strategy.name == name]
        axes.scatter(*zip(*points, strict=True), marker=marker, color=colour, alpha=0.75, label=name)
    default = ContextOptions()
    for score in scores:
        strategy, point = score.strategy, (score.tokens, score.recall)
        if strategy.window is None:
            axes.scatter(*point, marker="x", color="black")
            axes.annotate(strategy.name, point, xytext=(0, 7), textcoords="offset points", ha="center", size=9)
        elif (strategy.name, strategy.window, strategy.top_k) == (default.history, default.window, default.top_k):
            axes.scatter(*point, s=170, facecolors="none", edgecolors="black", label="the defaults")
    axes.set(title=title, xscale="log", xlabel="Mean tokens a prompt", ylabel="Share of evidence in the prompt")
    axes.set_xticks([250 * 2**step for step in range(9)])
    axes.set(xlim=(250, 1.4 * max(score.tokens for score in scores)), ylim=(-0.04, 1.1))
    axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    axes.grid(alpha=0.25)
    figure.legend(loc="outside right upper", frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)
