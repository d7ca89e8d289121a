import cleave


class Node:
    __slots__ = ("left", "right", "value")

    def __init__(self, value):
        self.value, self.left, self.right = value, None, None


def insert(tree, value):
    if tree is None:
        return Node(value)
    if value < tree.value:
        tree.left = insert(tree.left, value)
    else:
        tree.right = insert(tree.right, value)
    return tree


def walk(tree):
    if tree:
        yield from walk(tree.left)
        yield tree.value
        yield from walk(tree.right)


root = None


def add(letter):
    global root
    root = insert(root, cleave.secret(letter))
    return letter.upper()


print([add(letter) for letter in "sword"], cleave.declassify("".join(walk(root))))
