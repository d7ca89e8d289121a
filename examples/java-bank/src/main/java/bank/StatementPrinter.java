package bank;

import dev.cleave.Declassify;
import dev.cleave.Untrusted;
import java.util.List;

/** Prints on the host, so that the enclave needs no I/O. */
@Untrusted
public final class StatementPrinter {
  @Declassify
  public void print(List<Statement> statements) {
    for (Statement it : statements) {
      System.out.println(it.name() + " has " + it.cents() + " after " + it.movements() + " moves");
    }
  }
}
