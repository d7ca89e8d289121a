import cleave

step = cleave.secret(len("ab"))


def inside(depth):
    return outside(depth - cleave.declassify(step)) + 1 if depth > 0 else 0


def outside(depth):
    print("outside", depth)
    return inside(depth) + 10


print(inside(9))
