import cleave

pin = cleave.secret(int("1234"))
attempts = 0


def unlock(guess):
    global attempts
    if attempts >= 3:
        raise PermissionError("locked")
    if cleave.declassify(guess == pin):
        attempts = 0
        return "open"
    attempts += 1
    return f"{3 - attempts} left"


for guess in (1, 1234, 2, 3, 4, 1234):
    try:
        print(unlock(guess))
    except PermissionError as error:
        print("refused:", error)
