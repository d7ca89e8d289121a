import heapq
import itertools
from datetime import datetime

import cleave

key = cleave.secret(int("100"))
queue = [1, 2, 3]
tickets = itertools.count()
STARTED = datetime.now()


def serve():
    print("serving")
    return heapq.heappop(queue)


def ticket():
    return next(tickets)


def summary():
    return cleave.declassify(key + sum(queue) + next(tickets)), STARTED


print(summary()[0], serve(), ticket(), summary()[0], summary()[1] == STARTED)
