package crossing;

import static crossing.Main.failureOf;
import static crossing.Main.show;

import dev.cleave.Declassify;
import dev.cleave.Public;
import dev.cleave.Trusted;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.time.LocalDate;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.concurrent.Callable;

/** Exceptions, in both directions. */
final class Failures {
  private Failures() {}

  @Public
  static class Declined extends Exception {
    private static final long serialVersionUID = 1;
    final long missing;

    Declined(long missing, Throwable cause) {
      super("declined", cause);
      this.missing = missing;
    }

    @Override
    public String getMessage() {
      return super.getMessage() + ", short of " + missing;
    }
  }

  static final class Frozen extends Declined {
    private static final long serialVersionUID = 1;
    final String reason;

    Frozen(String reason) {
      super(reason.length(), null);
      this.reason = reason;
    }
  }

  static final class Busy extends RuntimeException {
    private static final long serialVersionUID = 1;
    final int seconds;

    Busy(int seconds) {
      super("busy");
      this.seconds = seconds;
    }
  }

  @Trusted
  static final class Till {
    private final String secret;

    Till(String seed) {
      secret = new StringBuilder(seed).reverse().toString();
      if (seed.isEmpty()) {
        throw new IllegalArgumentException(secret);
      }
    }

    void pay(int way) throws Declined {
      switch (way) {
        case 0 -> throw new Declined(7, null);
        case 1 -> throw new Declined(8, new IllegalStateException(secret));
        case 2 -> throw new Frozen(secret);
        case 3 -> Integer.parseInt(secret);
        case 4 -> LocalDate.parse(secret);
        case 5 -> throw new UncheckedIOException(secret, new IOException(secret));
        default -> pay(way + 1);
      }
    }

    @Declassify
    String attempt(Callable<String> task) throws Exception {
      try {
        return task.call();
      } catch (Busy busy) {
        return "caught " + busy.getMessage() + " " + busy.seconds;
      }
    }

    @Declassify
    String throwThrough(Runnable host) {
      try {
        host.run();
        return "nothing";
      } catch (NumberFormatException own) {
        return "its own again: " + own.getMessage().contains(secret);
      }
    }

    void failInThread() throws InterruptedException {
      Thread thread = new Thread(() -> Integer.parseInt(secret));
      thread.start();
      thread.join();
    }

    @Declassify
    static int bounce(Runnable host) {
      host.run();
      return 0;
    }
  }

  private static void bounceForEver() {
    Till.bounce(Failures::bounceForEver);
  }

  static void run() throws Exception {
    Till till = new Till("2retnuh");
    Declined declined = (Declined) failureOf(() -> till.pay(0));
    show(
        "public",
        declined + " " + declined.missing + " " + declined.getStackTrace()[0].getMethodName());
    for (int way : List.of(1, 2, 3, 5, 6)) {
      show("class", failureOf(() -> till.pay(way)).getClass().getName());
    }
    try {
      till.pay(4);
    } catch (DateTimeParseException expected) {
      show("caught by its class", true);
    }
    show("constructor", failureOf(() -> new Till("")).getClass().getName());
    show(
        "from the host",
        till.attempt(() -> {
          throw new Busy(5);
        }));
    IOException own = new IOException("the host's");
    show(
        "the host's own again",
        own
            == failureOf(() ->
                till.attempt(() -> {
                  throw own;
                })));
    show(
        "through the host",
        till.throwThrough(() -> {
          try {
            till.pay(3);
          } catch (Declined unexpected) {
            throw new AssertionError(unexpected);
          }
        }));
    show("endless", failureOf(Failures::bounceForEver).getClass().getName());
    show("afterwards", till.attempt(() -> "fine"));
  }

  /** The host's stack ends long before the limit on nested calls. */
  static void runOutOfStack(int bytes) throws InterruptedException {
    Runnable task =
        () -> {
          show("endless", failureOf(Failures::bounceForEver).getClass().getName());
          show("afterwards", Till.bounce(() -> {}));
        };
    Thread thread = new Thread(null, task, "small", bytes);
    thread.start();
    thread.join();
  }

  static void runHidden() throws InterruptedException {
    Till till = new Till("2retnuh");
    for (int way : List.of(1, 2, 3, 4, 5)) {
      Throwable failure = failureOf(() -> till.pay(way));
      StringWriter trace = new StringWriter();
      failure.printStackTrace(new PrintWriter(trace));
      show("way " + way, trace + (failure instanceof Frozen frozen ? frozen.reason : ""));
    }
    till.failInThread();
  }
}
