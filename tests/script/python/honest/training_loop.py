import cleave


def data(count):
    return [(i / count, 3 * i / count + 1) for i in range(count)]


def train(points, epochs):
    model = cleave.secret([0.0] * 2)
    for epoch in range(epochs):
        slope = height = loss = 0.0
        for x, y in points:
            error = model[0] * x + model[1] - y
            slope += error * x
            height += error
            loss += error * error
        model[0] -= slope / len(points)
        model[1] -= height / len(points)
        if epoch % 50 == 0:
            print(epoch, len(points), round(cleave.declassify(loss), 6))
    return model


print([round(weight, 3) for weight in cleave.declassify(train(data(100), 200))])
