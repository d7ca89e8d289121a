package bank;

import dev.cleave.Declassify;
import dev.cleave.Trusted;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** All the accounts, by the name of their holder. */
@Trusted
public final class Registry {
  private static final long LARGE_PAYMENT = 10_000;

  private final Map<String, Account> accounts = new TreeMap<>();
  private final long seed;

  public Registry(long seed) {
    this.seed = seed;
  }

  public synchronized Account open(Person holder, long cents) {
    Account account = new Account(holder, cents, seed + accounts.size());
    if (accounts.putIfAbsent(holder.name(), account) != null) {
      throw new IllegalStateException("that person already has an account");
    }
    return account;
  }

  /** Returns null if nobody of that name has an account. */
  public synchronized Account find(String name) {
    return accounts.get(name);
  }

  public synchronized void transfer(Account from, Account to, long cents)
      throws InsufficientFundsException {
    if (cents <= 0) {
      throw new IllegalArgumentException("a transfer must be of at least one cent");
    }
    from.withdraw(cents);
    to.deposit(cents);
    if (cents >= LARGE_PAYMENT) {
      to.holder().announcePayment(cents);
    }
  }

  /** Shows the auditor each account that holds at least so much. */
  @Declassify
  public synchronized void audit(long leastCents, Auditor auditor) {
    for (Account account : accounts.values()) {
      if (account.balance() >= leastCents) {
        auditor.inspect(account, account.balance());
      }
    }
  }

  public synchronized void sendStatements(StatementPrinter printer) {
    List<Statement> statements = new ArrayList<>();
    for (Account account : accounts.values()) {
      statements.add(account.statement());
    }
    printer.print(statements);
  }
}
