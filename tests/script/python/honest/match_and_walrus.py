import cleave

stock = cleave.secret({name: len(name) for name in ("tea", "sugar")})


def serve(command):
    match command:
        case {"take": name, "count": count} if count > 0:
            stock[name] -= count
            return "taken"
        case ["show", name]:
            if (left := cleave.declassify(stock.get(name))) is not None:
                return f"{left} of {name}"
    return "what?"


for command in [{"take": "tea", "count": 2}, ["show", "tea"], ["show", "jam"], 7]:
    print(serve(command))
