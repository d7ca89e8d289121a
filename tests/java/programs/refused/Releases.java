package refused;

import dev.cleave.Attestation;
import dev.cleave.Declassify;
import dev.cleave.Trusted;
import dev.cleave.Untrusted;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Data that would leave with no annotation to say so. */
final class Releases {
  record Envelope(Consumer<String> reply) {}

  interface Box<T> {
    @Declassify
    T peek();
  }

  static class Hooked extends Exception {
    Consumer<Long> hook;
  }

  interface Task {
    void run() throws Hooked;
  }

  @Untrusted
  static class Log {
    Log(String title) {} // error: is passed String by

    void write(int number) {} // error: is passed int by

    void touch(Vault vault) {}

    void unused(String text) {}
  }

  @Trusted
  static class Vault implements Box<String> {
    int pin() { // error: returns int from
      return 1;
    }

    List<Vault> all() { // error: returns List<refused.Releases$Vault> from
      return List.of(this);
    }

    Object anything() { // error: returns Object from
      return this;
    }

    @Override
    public String toString() { // error: returns String from
      return "";
    }

    @Override
    public String peek() {
      return "";
    }

    Vault self() {
      return this;
    }

    int onlyInside() {
      return 2;
    }

    void tell(Log log) {
      log.write(Helper.read(this));
      log.touch(this);
      new Log("");
    }

    void each(Consumer<String> sink) {} // error: lets String out

    void post(Envelope envelope) {} // error: lets String out

    void attempt(Task task) {} // error: lets Long out

    void visit(Consumer<Vault> visitor, Supplier<String> source) {}

    Supplier<byte[]> later() { // error: lets byte[] out
      return () -> null;
    }

    void prove() throws Exception {
      Attestation.evidence(new byte[32]); // error: evidence shows the host
    }

    long total() {
      return 0;
    }
  }

  static class Deeper extends Vault {
    @Override
    long total() { // error: returns long from
      return 1;
    }
  }

  static final class Helper {
    static int read(Vault vault) {
      return vault.onlyInside();
    }
  }

  static void use(Vault vault) throws Exception {
    new Vault().self().tell(null);
    vault.pin();
    vault.all();
    vault.anything();
    vault.peek();
    vault.each(null);
    vault.post(null);
    vault.visit(null, null);
    vault.attempt(() -> {});
    vault.later();
    vault.prove();
    new Deeper().total();
  }
}
