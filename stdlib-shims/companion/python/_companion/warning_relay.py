"""Puts the companion's warnings through the script's filters."""

import warnings
from typing import Any

from _companion.account import script_frame

_registries: dict[str, dict[Any, Any]] = {}


def warn(text: str, category: type[Warning], place: tuple[str, int] | None) -> None:
    """Without a place, the warning blames the script's line."""
    if place is None:
        frame = script_frame()
        file, line, module = frame.f_code.co_filename, frame.f_lineno, frame.f_globals.get("__name__")
        registry = frame.f_globals.setdefault("__warningregistry__", {})
    else:
        file, line = place
        module = file.rpartition("-packages/")[2].removesuffix(".py").replace("/", ".")
        registry = _registries.setdefault(file, {})
    warnings.warn_explicit(text, category, file, line, module, registry)
