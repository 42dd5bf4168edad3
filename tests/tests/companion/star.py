# ruff: noqa: F403, F405
import numpy
from mpl_toolkits.mplot3d import Axes3D
from pylab import *

x = linspace(0, 1, 3)
(line,) = plot(x, 2 * x)
print(line.get_ydata(), zeros is numpy.zeros, sin is numpy.sin, pi)
print(isinstance(figure().add_subplot(projection="3d"), Axes3D))
