import cleave

weights = cleave.secret([n / 4 for n in range(3)])


def score(rows, report):
    for number, row in enumerate(rows):
        value = sum(w * x for w, x in zip(weights, row, strict=True))
        if report(number, cleave.declassify(value)) == "enough":
            break


def main():
    heard = []

    def report(number, value):
        print("row", number, value)
        heard.append(value)
        return "enough" if len(heard) == 2 else None

    score([[1, 2, 3], [4, 5, 6], [7, 8, 9]], report)
    print(heard)


main()
