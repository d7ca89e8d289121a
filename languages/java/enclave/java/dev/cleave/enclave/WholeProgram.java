package dev.cleave.enclave;

import com.oracle.svm.core.thread.PlatformThreads;

/** Goes round the {@code main} of a program that is all inside, and ends it as the JVM would. */
public final class WholeProgram {
  private WholeProgram() {}

  public static void begin() {
    Guest.allowExit();
    Thread.setDefaultUncaughtExceptionHandler(null);
  }

  /** {@code failure} is what {@code main} has thrown, or null. */
  public static void end(Throwable failure) {
    if (failure != null) {
      Thread thread = Thread.currentThread();
      thread.getUncaughtExceptionHandler().uncaughtException(thread, failure);
    }
    PlatformThreads.singleton().joinAllNonDaemons();
    System.exit(failure == null ? 0 : 1);
  }
}
