"""Fits a linear model to a CSV file. The model stays secret, and only its predictions leave."""

import csv
import sys
from pathlib import Path

import cleave

EPOCHS = 300
RATE = 0.1


def load_csv(name: str) -> tuple[list[list[float]], list[float]]:
    """The last column is the target."""
    with Path(name).open(newline="") as file:
        _, *rows = csv.reader(file)
    return [[float(cell) for cell in row[:-1]] for row in rows], [float(row[-1]) for row in rows]


def dot(left: list[float], right: list[float]) -> float:
    return sum(a * b for a, b in zip(left, right, strict=True))


class Model:
    def __init__(self, width: int) -> None:
        self.width = width
        self.weights = cleave.secret([0.0] * (width + 1))

    def train(self, rows: list[list[float]], targets: list[float]) -> None:
        """Gradient descent on the squared error."""
        rows = [[*row, 1.0] for row in rows]
        for _ in range(EPOCHS):
            gradient = [0.0] * (self.width + 1)
            for row, target in zip(rows, targets, strict=True):
                error = dot(self.weights, row) - target
                for i, feature in enumerate(row):
                    gradient[i] += error * feature
            for i, slope in enumerate(gradient):
                self.weights[i] -= RATE * slope / len(rows)

    def predict(self, row: list[float]) -> float:
        if len(row) != self.width:
            raise ValueError(f"the model has {self.width} features, not {len(row)}")
        return cleave.declassify(dot(self.weights, [*row, 1.0]))


def main() -> None:
    rows, targets = load_csv(sys.argv[1])
    model = Model(len(rows[0]))
    model.train(rows, targets)
    for number, row in enumerate(rows[:5]):
        print(f"row {number}: predicted {model.predict(row):.6f}, actual {targets[number]}")


if __name__ == "__main__":
    main()
