from enum import Enum
from typing import NamedTuple

import cleave

threshold = cleave.secret(int("50"))


class Level(Enum):
    LOW = 1
    HIGH = 2


class Reading(NamedTuple):
    value: int
    level: Level


def classify(value):
    return Reading(value, Level.HIGH if cleave.declassify(value > threshold) else Level.LOW)


print(classify(70), classify(7).level is Level.LOW)
