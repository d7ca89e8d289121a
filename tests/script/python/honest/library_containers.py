import heapq
from collections import Counter, defaultdict, deque

import cleave

words = cleave.secret(str.split("a b a c b a"))


def statistics(count):
    places, recent, heap = defaultdict(list), deque(maxlen=2), []
    for place, word in enumerate(words):
        places[word].append(place)
        recent.append(word)
        heapq.heappush(heap, word)
    top = Counter(words).most_common(count)
    return count, cleave.declassify([top, dict(places), list(recent), heap[0]])


print(statistics(2))
