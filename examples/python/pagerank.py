"""Ranks the pages of a graph. The ranks stay secret, and only the best few leave."""

import sys
from array import array
from pathlib import Path

import cleave

DAMPING = 0.85
TOLERANCE = 1e-10


def load_graph(name: str) -> tuple[array[int], array[int]]:
    """Each line is a link: two page numbers."""
    numbers = array("I", map(int, Path(name).read_text().split()))
    return numbers[::2], numbers[1::2]


def spread(ranks: list[float], links: list[tuple[int, int]], degrees: list[int]) -> list[float]:
    """One round: each page shares its rank among those that it links to, or among all."""
    stranded = sum(rank for rank, degree in zip(ranks, degrees, strict=True) if degree == 0)
    following = [(1 - DAMPING + DAMPING * stranded) / len(ranks)] * len(ranks)
    for source, target in links:
        following[target] += DAMPING * ranks[source] / degrees[source]
    return following


def best_pages(sources: array[int], targets: array[int], count: int) -> list[tuple[int, float]]:
    pages = max(max(sources), max(targets)) + 1
    links = list(zip(sources, targets, strict=True))
    degrees = [0] * pages
    for source in sources:
        degrees[source] += 1
    ranks = cleave.secret([1 / pages] * pages)
    change = 1.0
    while change > TOLERANCE:
        following = spread(ranks, links, degrees)
        change = sum(abs(new - old) for new, old in zip(following, ranks, strict=True))
        ranks = following
    return cleave.declassify(sorted(enumerate(ranks), key=lambda it: -it[1])[:count])


if __name__ == "__main__":
    for page, rank in best_pages(*load_graph(sys.argv[1]), count=5):
        print(f"page {page}: {rank:.8f}")
