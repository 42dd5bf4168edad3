"""The names that `decimal` takes from its accelerator."""

import numbers as _numbers

from _decimal_core import *  # noqa: F403
from _decimal_core import Decimal
from _decimal_parts import IEEE_CONTEXT_MAX_BITS, DecimalTuple, IEEEContext  # noqa: F401

HAVE_CONTEXTVAR = HAVE_THREADS = True

# The specification's version, and that of the library in the CPython whose results these are.
__version__ = "1.70"
__libmpdec_version__ = "4.0.0"

_numbers.Number.register(Decimal)
