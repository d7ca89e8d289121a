"""Which pattern matches."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def main():
    match key[0]:
        case "s":
            answer = 1
        case _:
            answer = 2
    print(answer)  # stops here


main()
