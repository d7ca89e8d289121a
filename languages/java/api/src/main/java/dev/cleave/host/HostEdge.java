package dev.cleave.host;

import dev.cleave.wire.Edge;
import dev.cleave.wire.Line;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** The host's side of the boundary of one enclave. */
public abstract class HostEdge extends Edge {
  private static final int MOST_ENCLAVES = 255;
  private static final long NANOSECONDS_BETWEEN_CHECKS = 100_000;
  private static final int FAILURE_STATUS = 125;
  private static final AtomicReferenceArray<HostEdge> ALL =
      new AtomicReferenceArray<>(MOST_ENCLAVES);

  private final int number;
  private final ThreadLocal<Line> lines = new ThreadLocal<>();

  private volatile long nextCheck = System.nanoTime();

  /** Of the heap, since the enclave was last asked to collect. */
  private long leastUse;

  protected HostEdge(int number, String enclave, int forms, int slots, String failures) {
    super(enclave, false, forms, slots, failures);
    this.number = number;
  }

  static HostEdge numbered(int number) {
    return ALL.get(number);
  }

  @Override
  protected final Line line() {
    Line line = lines.get();
    if (line == null) {
      ALL.set(number, this);
      line = new HostLine(this, number);
      lines.set(line);
    }
    return line;
  }

  /** An enclave with room to spare does not collect, and its dead proxies may hold much here. */
  @Override
  protected final void checkPressure(Line line) {
    if (System.nanoTime() - nextCheck > 0 && hasFilledUp()) {
      line.collectOtherSide();
    }
  }

  private synchronized boolean hasFilledUp() {
    nextCheck = System.nanoTime() + NANOSECONDS_BETWEEN_CHECKS;
    Runtime runtime = Runtime.getRuntime();
    long use = runtime.totalMemory() - runtime.freeMemory();
    long most = runtime.maxMemory();
    boolean hasFilledUp = use > most / 2 && use - leastUse > (most - leastUse) / 4;
    leastUse = hasFilledUp ? use : Math.min(leastUse, use);
    return hasFilledUp;
  }

  @Override
  protected final Error fail(Throwable cause) {
    try {
      System.err.println(
          "cleave: a call to enclave \""
              + enclave
              + "\" cannot go on: "
              + (cause == null ? "its message is malformed; build the jar again" : cause));
    } finally {
      Runtime.getRuntime().halt(FAILURE_STATUS);
    }
    return new InternalError(cause);
  }
}
