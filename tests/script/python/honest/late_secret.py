import cleave

key = None


def install(text):
    global key
    key = cleave.secret(text)


def use(index):
    if key is None:
        raise RuntimeError("no key yet")
    return cleave.declassify(key[index])


try:
    use(0)
except RuntimeError as error:
    print(error)
install("abc")
print(use(1))
