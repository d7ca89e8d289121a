import cleave

factor = cleave.secret(len("abc"))


def load(name):
    with open(name) as file:  # noqa: PTH123
        return len(file.read())


def compute(name, text):
    try:
        size = load(name)
    except FileNotFoundError as error:
        print("missing", error.filename, error.errno)
        size = 0
    finally:
        print("looked")
    return cleave.declassify(factor * (size + int(text)))


print(compute("/nonexistent/file", "4"))
try:
    compute("/nonexistent/file", "four")
except ValueError as error:
    print(error)
