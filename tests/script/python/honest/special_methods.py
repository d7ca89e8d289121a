import cleave


class Ring:
    def __init__(self, items):
        self.items = [cleave.secret(item) for item in items]

    def __len__(self):
        return len(self.items)

    def __contains__(self, item):
        return cleave.declassify(item in self.items)

    def __str__(self):
        return f"a ring of {len(self)}"

    @property
    def largest(self):
        return cleave.declassify(max(self.items))


ring = Ring([300, 900, 400])
print(len(ring), 900 in ring, 5 in ring, str(ring), ring.largest)
