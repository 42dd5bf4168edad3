"""Another name for `numpy.emath`."""

from numpy.emath import *  # noqa: F403
