import cleave


def merge_sort(items):
    if len(items) < 2:
        return items
    left, right = merge_sort(items[: len(items) // 2]), merge_sort(items[len(items) // 2 :])
    merged = []
    while left and right:
        merged.append((left if left[0] < right[0] else right).pop(0))
    return merged + left + right


hidden = cleave.secret([n * 7919 % 101 for n in range(41)])
print(cleave.declassify(merge_sort(hidden)[20]), merge_sort([3, 1, 2]))
