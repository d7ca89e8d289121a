import cleave

try:
    import json_that_is_not_installed as json
except ImportError:
    import json


def encode(count):
    return cleave.declassify(json.dumps(cleave.secret([count]) * 2))


print(encode(3))
