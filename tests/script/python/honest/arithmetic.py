import cleave

base = cleave.secret(len("twelve letters"))


def scale(factor, offset=0):
    return cleave.declassify(base * factor + offset)


print(scale(3), scale(2.5, offset=-1), scale(factor=10**30))
