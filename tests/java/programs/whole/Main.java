package whole;

import java.util.Locale;

/** A program with no annotations, which ends in the way that its first argument says. */
final class Main {
  void main(String[] arguments) {
    Runtime.getRuntime().addShutdownHook(new Thread(() -> IO.println("hook")));
    System.out.printf(
        Locale.ROOT, "%s %s %.2f%n", String.join("+", arguments), IO.readln(), Math.E);
    Thread main = Thread.currentThread();
    switch (arguments[0]) {
      case "exit" -> System.exit(7);
      case "throw" -> throw new IllegalStateException("in " + main.getName());
      default -> new Thread(Main::finishLate).start();
    }
  }

  private static void finishLate() {
    try {
      Thread.sleep(100);
    } catch (InterruptedException unexpected) {
      throw new AssertionError(unexpected);
    }
    IO.println("late");
  }
}
