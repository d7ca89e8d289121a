import re
import string

import cleave

PATTERN = re.compile(r"[a-z]+")
SCORES = {}
for position, letter in enumerate(string.ascii_lowercase):
    SCORES[letter] = position
text = cleave.secret(str.lower("Attack at Dawn"))


def score(word):
    return sum(SCORES[letter] for letter in word)


def scores():
    return cleave.declassify([score(word) for word in PATTERN.findall(text)])


print(scores(), score("abc"))
