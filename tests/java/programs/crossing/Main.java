package crossing;

/** Runs the scenario that its first argument names. */
public final class Main {
  static void show(String what, Object value) {
    System.out.println(what + ": " + value);
  }

  /** Something that is expected to throw. */
  interface Attempt {
    void run() throws Exception;
  }

  static Throwable failureOf(Attempt attempt) {
    try {
      attempt.run();
      return null;
    } catch (Exception | OutOfMemoryError | StackOverflowError failure) {
      return failure;
    }
  }

  void main(String[] arguments) throws Exception {
    switch (arguments[0]) {
      case "calls" -> Calls.run();
      case "callbacks" -> Callbacks.run();
      case "patterns" -> Values.runPatterns();
      case "values" -> Values.run();
      case "random-graphs" -> Values.runRandomGraphs();
      case "refused-values" -> Values.runRefused();
      case "failures" -> Failures.run();
      case "out-of-stack" -> Failures.runOutOfStack(Integer.parseInt(arguments[1]));
      case "hidden-failures" -> Failures.runHidden();
      case "dropped" -> Lifetimes.dropLargeObjects(Integer.parseInt(arguments[1]));
      case "dropped-by-enclave" -> Lifetimes.dropHostObjects();
      case "full" -> Lifetimes.fillHeap();
      case "live" -> Lifetimes.keepManyProxies(Integer.parseInt(arguments[1]));
      case "storm" -> Lifetimes.callBackUnderCollection(Integer.parseInt(arguments[1]));
      case "threads" -> Lifetimes.endManyThreads();
      case "virtual" -> Lifetimes.callFromVirtualThreads();
      case "virtual-inside" -> show("sum", ClassLibrary.useVirtualThreads());
      case "hostile" -> Hostile.run(arguments[1], Integer.parseInt(arguments[2]));
      default -> Services.run(arguments);
    }
  }
}
