import cleave


class Overdrawn(Exception):
    def __init__(self, name):
        super().__init__(f"{name} cannot pay")
        self.name = name


class Bank:
    def __init__(self, title):
        self.title = title
        self.balances = {}

    def open(self, name, amount):
        self.balances[name] = cleave.secret(amount)

    def pay(self, payer, payee, amount):
        if payee not in self.balances:
            raise KeyError(payee)
        if not cleave.declassify(self.balances[payer] >= amount):
            raise Overdrawn(payer)
        self.balances[payer] -= amount
        self.balances[payee] += amount

    def fine(self, name):
        if self.balances[name] > 5:
            self.balances[name] -= 5

    def names(self):
        return sorted(self.balances)

    def total(self):
        return cleave.declassify(sum(self.balances.values()))


bank = Bank("First")
bank.open("a", 10)
bank.open("b", 3)
bank.pay("a", "b", 4)
bank.fine("a")
for payee in ("b", "nobody"):
    try:
        bank.pay("a", payee, 100)
    except (Overdrawn, KeyError) as error:
        print(type(error).__name__, error)
print(bank.title, bank.names(), bank.total())
