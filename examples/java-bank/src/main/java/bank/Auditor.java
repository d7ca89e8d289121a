package bank;

/** Is shown accounts, one at a time. */
@FunctionalInterface
public interface Auditor {
  void inspect(Account account, long cents);
}
