"""Work for an enclave. Each function does `count` rounds on secrets, and returns a checksum."""

import hmac
import json

import cleave

SIZE = 400


def next_random(state: int) -> int:
    return state * 48271 % 2147483647


def numbers(seed: int, count: int) -> list[int]:
    return [seed := next_random(seed) for _ in range(count)]


seed = cleave.secret(next_random(7))
key = cleave.secret(bytes(range(32)))


def regression(count: int) -> int:
    points = [(it / SIZE, 3 * it / SIZE + it % 7) for it in range(SIZE)]
    model = cleave.secret([0.0] * 2)
    for _ in range(count):
        slope = height = 0.0
        for x, y in points:
            error = model[0] * x + model[1] - y
            slope += error * x
            height += error
        model[0] -= slope / SIZE / 10
        model[1] -= height / SIZE / 10
    return cleave.declassify(int(abs(model[0]) * 1e6))


def pagerank(count: int) -> int:
    links = [(it % SIZE, it * it % SIZE) for it in range(4 * SIZE)]
    ranks = cleave.secret([1 / SIZE] * SIZE)
    for _ in range(count):
        following = [0.15 / SIZE] * SIZE
        for source, target in links:
            following[target] += 0.85 * ranks[source] / 4
        ranks = following
    return cleave.declassify(int(max(ranks) * 1e9))


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def recursion(count: int) -> int:
    return cleave.declassify(sum(fibonacci(15 + seed % 2) for _ in range(count)))


def words(count: int) -> int:
    total = 0
    for turn in range(count):
        counts: dict[str, int] = {}
        for word in " ".join(f"w{it % 97}" for it in numbers(seed + turn, SIZE)).split():
            counts[word] = counts.get(word, 0) + 1
        total += len(json.dumps(sorted(counts.items(), key=lambda it: (-it[1], it[0]))))
    return cleave.declassify(total)


def hashing(count: int) -> int:
    digest = b""
    for _ in range(count):
        digest = hmac.digest(key, digest, "sha256")
    return cleave.declassify(digest[0])


def histogram(count: int) -> int:
    """Its loop has a public result too, and so runs in both worlds."""
    bins, seen = [0] * 16, 0
    for number in range(count * SIZE):
        bins[number * seed % 16] += 1
        seen += 1
    return seen + cleave.declassify(bins[1])


def add(number: int) -> int:
    return cleave.declassify(number + seed)


def sign(claims: dict[str, object]) -> str:
    text = json.dumps(claims)
    return f"{text}.{cleave.declassify(hmac.digest(key, text.encode(), 'sha256').hex())}"


def measure(data: object) -> int:
    return cleave.declassify(len(data) + seed)  # type: ignore[arg-type]
