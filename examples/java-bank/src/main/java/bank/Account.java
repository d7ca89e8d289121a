package bank;

import dev.cleave.Declassify;
import dev.cleave.Trusted;

/** One person's money and secrets. Only the {@link Registry} changes it. */
@Trusted
public final class Account {
  private final Person holder;
  private final long cardKey;
  private final String recoveryPhrase;
  private long balance;
  private int movements;

  /** A real bank would draw the secrets at random. With a seed, a check can know what to seek. */
  Account(Person holder, long cents, long seed) {
    this.holder = holder;
    balance = cents;
    cardKey = scramble(seed);
    recoveryPhrase = "recover-with-" + Long.toHexString(scramble(~seed));
  }

  /** Returns a reference to an object of the host's, which is not data. */
  public Person holder() {
    return holder;
  }

  @Declassify
  public synchronized long balance() {
    return balance;
  }

  /** Returns four digits that depend on both secrets and on the account's history. */
  @Declassify
  public synchronized int confirmationCode() {
    return Math.floorMod(scramble(cardKey + recoveryPhrase.hashCode() + movements), 10_000);
  }

  synchronized void withdraw(long amount) throws InsufficientFundsException {
    if (amount > balance) {
      throw new InsufficientFundsException(amount);
    }
    balance -= amount;
    movements++;
  }

  synchronized void deposit(long amount) {
    balance = Math.addExact(balance, amount);
    movements++;
  }

  synchronized Statement statement() {
    return new Statement(holder.name(), balance, movements);
  }

  private static long scramble(long value) {
    long product = value * 0x5851_f42d_4c95_7f2dL;
    return product ^ (product >>> 29);
  }
}
