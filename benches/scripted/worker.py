"""Serves the cases of kernels.py, as programs/worker.h does those in C."""

import sys
import time
from array import array
from collections.abc import Callable

import kernels


def calls(count: int) -> int:
    total, add = 0, kernels.add
    for number in range(count):
        total += add(number)
    return total


def tokens(count: int) -> int:
    return sum(len(kernels.sign({"sub": it, "scopes": ["read", "write"]})) for it in range(count))


def passing(data: object) -> Callable[[int], int]:
    return lambda count: sum(kernels.measure(data) for _ in range(count))


def copies(count: int) -> int:
    return sum(len(BULK[:]) for _ in range(count))


BULK = array("d", bytes(8 << 20))
CASES: dict[str, Callable[[int], int]] = {
    "regression": kernels.regression,
    "pagerank": kernels.pagerank,
    "recursion": kernels.recursion,
    "words": kernels.words,
    "hashing": kernels.hashing,
    "histogram": kernels.histogram,
    "calls": calls,
    "tokens": tokens,
    "bulk": passing(BULK),
    "copies": copies,
}

for line in sys.stdin:
    name, warm_up, count = line.split()
    if int(warm_up):
        CASES[name](int(warm_up))
    start = time.perf_counter_ns()
    checksum = CASES[name](int(count))
    print((time.perf_counter_ns() - start) / int(count), checksum, flush=True)
