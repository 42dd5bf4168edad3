//! Linear algebra, Fourier transforms and NumPy's random streams, on plain slices. Nothing here knows the VM.
