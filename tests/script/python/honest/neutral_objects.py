import cleave


class Vector:
    def __init__(self, x, y):
        self.x, self.y = x, y

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def norm(self):
        return (self.x**2 + self.y**2) ** 0.5


home = Vector(*cleave.secret([float(n) for n in (1, 2)]))


def distance(step):
    return cleave.declassify((home + step).norm())


print(distance(Vector(2, 2)), Vector(6, 8).norm())
