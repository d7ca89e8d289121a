package com.oracle.svm.hosted;

/** Takes the place of a class of the builder's that needs a C library, only to word its log. */
public final class ProgressReporterCHelper {
  private static final int COLUMNS = 120;

  private ProgressReporterCHelper() {}

  public static int getTerminalWindowColumnsClamped() {
    return COLUMNS;
  }

  /** The builder takes this for unknown. */
  public static long getPeakRSS() {
    return -1;
  }
}
