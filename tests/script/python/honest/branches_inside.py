import cleave

salaries = cleave.secret([n * 37 % 101 for n in range(50)])


def summary(limit):
    high = 0
    best = None
    for salary in salaries:
        if salary > limit:
            high += 1
        elif salary == limit:
            continue
        best = salary if best is None or salary > best else best
    return {"limit": limit, "high": cleave.declassify(high), "best": cleave.declassify(best)}


print(summary(50), summary(99))
