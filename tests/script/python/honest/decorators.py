import functools

import cleave

key = cleave.secret(int("11"))


def logged(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        print("calling", function.__name__, arguments)
        return function(*arguments)

    return wrapper


@functools.cache
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


@logged
def tag(n):
    return cleave.declassify(fibonacci(n) % key)


print(tag(30), tag(60))
