import math

import cleave


def matrix(rows, columns, seed):
    return [[math.sin(seed + i * columns + j) / 2 for j in range(columns)] for i in range(rows)]


def apply(weights, inputs):
    outputs = []
    for row in weights:
        total = row[-1]
        for i in range(len(inputs)):
            total += row[i] * inputs[i]
        outputs.append(1 / (1 + math.exp(-total)))
    return outputs


class Network:
    def __init__(self, sizes):
        self.sizes = sizes
        self.steps = 0
        self.layers = [cleave.secret(matrix(sizes[i + 1], sizes[i] + 1, i)) for i in range(2)]

    def forward(self, inputs):
        values = [inputs]
        for layer in self.layers:
            values.append(apply(layer, values[-1]))
        return values

    def learn(self, inputs, target):
        values = self.forward(inputs)
        errors = [values[-1][0] - target]
        for depth in reversed(range(len(self.layers))):
            layer, below = self.layers[depth], values[depth]
            deltas = [e * v * (1 - v) for e, v in zip(errors, values[depth + 1], strict=True)]
            errors = [
                sum(d * row[i] for d, row in zip(deltas, layer, strict=True))
                for i in range(len(below))
            ]
            for row, delta in zip(layer, deltas, strict=True):
                for i, value in enumerate([*below, 1]):
                    row[i] -= 2 * delta * value
        self.steps += 1

    def fit(self, samples, epochs):
        for _ in range(epochs):
            for inputs, target in samples:
                self.learn(inputs, target)
        return self.steps

    def predict(self, inputs):
        assert len(inputs) == self.sizes[0], "wrong width"
        return cleave.declassify(round(self.forward(inputs)[-1][0]))


samples = [([a, b], a ^ b) for a in (0, 1) for b in (0, 1)]
network = Network([2, 4, 1])
print(network.fit(samples, 800), [network.predict(inputs) for inputs, _ in samples])
try:
    network.predict([1])
except AssertionError as error:
    print(error)
