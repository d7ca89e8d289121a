package dev.cleave.enclave;

/** Goes round the {@code main} of a program that is all inside, and ends it as the JVM would. */
public final class WholeProgram {
  private WholeProgram() {}

  public static void begin() {
    Guest.allowExit();
    Thread.setDefaultUncaughtExceptionHandler(null);
    Thread.currentThread().setName("main");
  }

  /** {@code failure} is what {@code main} has thrown, or null. */
  public static void end(Throwable failure) throws InterruptedException {
    if (failure != null) {
      Thread thread = Thread.currentThread();
      thread.getUncaughtExceptionHandler().uncaughtException(thread, failure);
    }
    do {
      Thread.interrupted();
    } while (joinAnother());
    System.exit(failure == null ? 0 : 1);
  }

  private static boolean joinAnother() throws InterruptedException {
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (thread != Thread.currentThread() && !thread.isDaemon()) {
        thread.join();
        return true;
      }
    }
    return false;
  }
}
