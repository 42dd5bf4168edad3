# The native module, for mypy. Every name has any type.

from typing import Any

def __getattr__(name: str) -> Any: ...
