# The native module, for mypy. Names that are not listed have any type.

from typing import Any

def __getattr__(name: str) -> Any: ...
