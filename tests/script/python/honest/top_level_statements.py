import cleave

numbers = cleave.secret(list(range(10)))
total = sum(numbers)
mean = cleave.declassify(total / len(numbers))
for i in range(2):
    print("public", i, mean)
for i in range(2):
    print("released", cleave.declassify(numbers[i + 3]))
print(round(mean))
