import cleave

offset = cleave.secret(len("abc"))


def shift(rows, notes):
    for row in rows:
        row[0] = cleave.declassify(row[0] + offset)
    notes["rows"] = len(rows)
    return rows


row = [1, 2]
rows, notes = [row, [3, 4], row], {}
print(shift(rows, notes) is rows, rows, row, notes)
