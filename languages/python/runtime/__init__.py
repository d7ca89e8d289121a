"""The runtime of a built script, as the package `_cleave`. It imports little, to start quickly."""
