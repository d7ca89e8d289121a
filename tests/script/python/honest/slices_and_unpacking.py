import cleave

word = cleave.secret(str.lower("Sword"))


def rearrange(numbers):
    copy = numbers[:]
    copy[1:3] = [ord(letter) for letter in word[:3]]
    copy.sort()
    least, *rest = copy
    grid = [[0] * 2 for _ in range(2)]
    grid[0][1] += least
    return numbers, cleave.declassify((rest, grid))


print(rearrange([9, 8, 7, 6]))
