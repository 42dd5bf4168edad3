"""The modules in which real NumPy's pickles look for their functions."""
