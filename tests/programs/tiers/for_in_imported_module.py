"""The loops are in another file: one runs on import, and the others when called."""
from imported import tables
from imported.checks import digest

print(digest(tables.CUBES))
print(digest(tables.scaled(tables.CUBES, 0.25)), digest(tables.smoothed(tables.CUBES, 0.25)))
