//! The built-in `numpy`: the native module `_numpy`, and the Python package in `python/` that completes it.
