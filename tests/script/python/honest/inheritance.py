import cleave


class Keeper:
    kind = "plain"

    def __init__(self, seed):
        self._value = cleave.secret(seed)

    def mix(self, number):
        return self._value ^ number

    def answer(self, number):
        return self.kind, cleave.declassify(self.mix(number) % 10)


class Doubler(Keeper):
    kind = "double"

    def __init__(self, seed, extra):
        super().__init__(seed)
        self.__extra = extra

    def mix(self, number):
        return super().mix(number) * 2 + self.__extra

    @classmethod
    def usual(cls):
        return cls(77, 1)


print([keeper.answer(5) for keeper in (Keeper(1000), Doubler(1000, 3), Doubler.usual())])
