"""A plain error for a caller's own module that has the name of one of our packages."""

from importlib.util import find_spec
from pathlib import Path

_PACKAGES = ("graph", "nodes", "memory")


def refuse_shadows() -> None:
    home = Path(__file__).resolve().parents[1]
    for name in _PACKAGES:
        spec = find_spec(name)
        if spec and spec.origin and (found := Path(spec.origin).resolve()) != (home / name / "__init__.py").resolve():
            shadow = found.parent if spec.submodule_search_locations else found
            raise ImportError(
                f"{shadow} hides Changke's own `{name}` package. Rename it, to my_{shadow.name} for instance, "
                "or move it into a package of yours.",
                name=name,
            )
