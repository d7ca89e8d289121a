package bank;

import dev.cleave.Declassify;
import dev.cleave.Untrusted;

/** A customer, who stays on the host. The enclave calls back to reach one. */
@Untrusted
public final class Person {
  private final String name;

  public Person(String name) {
    this.name = name;
  }

  public String name() {
    return name;
  }

  @Declassify
  public void announcePayment(long cents) {
    System.out.println(name + " has been paid " + cents);
  }
}
