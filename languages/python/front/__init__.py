"""The front end for Python: it reads scripts for the analysis, and emits what that plans."""
