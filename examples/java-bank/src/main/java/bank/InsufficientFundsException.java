package bank;

import dev.cleave.Public;

/** A refused payment. Its message leaves the enclave, so it does not give the balance. */
@Public
public final class InsufficientFundsException extends Exception {
  private static final long serialVersionUID = 1;

  public InsufficientFundsException(long cents) {
    super("the account does not hold " + cents);
  }
}
