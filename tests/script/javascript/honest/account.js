// A class with a private secret, whose instances the host holds.
const { secret, declassify } = require("cleave");

class Account {
  static opened = 0;
  #balance;

  constructor(owner, balance) {
    this.owner = owner;
    this.#balance = secret(balance);
    Account.opened += 1;
  }

  deposit(amount) {
    this.#balance += amount;
    return this;
  }

  withdraw(amount) {
    const hasEnough = this.#balance >= amount;
    if (hasEnough) this.#balance -= amount;
    return declassify(hasEnough);
  }

  get isRich() {
    return declassify(this.#balance > 1000);
  }
}

const accounts = [new Account("ada", 900), new Account("bob", 10)];
for (const account of accounts) {
  console.log(account.owner, account.deposit(200).isRich, account.withdraw(500), account.isRich);
}
console.log(Account.opened);
