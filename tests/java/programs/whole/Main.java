package whole;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Locale;

/** A program with no annotations, which ends in the way that its first argument says. */
final class Main {
  private Main() {}

  public static void main(String[] arguments) throws IOException {
    Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
    BufferedReader input =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    System.out.printf(
        Locale.ROOT, "%s %s %.2f%n", String.join("+", arguments), input.readLine(), Math.E);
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
    System.out.println("late");
  }
}
