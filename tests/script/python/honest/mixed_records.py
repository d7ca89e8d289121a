import cleave


def enrol(names):
    return [{"name": name, "pin": cleave.secret(len(name) * 1111)} for name in names]


def split(record):
    return record["name"], record["pin"] % 7


def main():
    for record in enrol(["ada", "grace"]):
        name, residue = split(record)
        print(name.title(), cleave.declassify(residue))


main()
