import cleave


def number_in(text):
    hidden = cleave.secret(text)
    try:
        number = int(hidden)
    except ValueError:
        number = -1
    return cleave.declassify(number)


print(number_in("42"), number_in("many"))
