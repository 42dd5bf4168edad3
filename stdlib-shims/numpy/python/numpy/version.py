"""The release of NumPy that this package follows."""

import numpy

version = full_version = short_version = numpy.__version__
