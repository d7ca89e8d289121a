import cleave

salt = cleave.secret(str(7))


def join(first, /, *rest, glue="-", **named):
    parts = [first, *rest, *sorted(named), salt]
    return len(rest), named, cleave.declassify(glue.join(parts))


print(join("a"), join("a", "b", "c", glue="+", z=1, y=[2]), join(*"xy", **{"glue": ""}))
