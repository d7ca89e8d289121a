import cleave


def round_trip(value):
    return cleave.declassify(cleave.secret(value))


for value in [0, -1.5, True, "ünï\U0001f600", b"\0\xff", [1, [2]], {"a": {"b": ()}}, 2**80]:
    print(repr(round_trip(value)))
