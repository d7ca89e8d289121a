package dev.cleave.wire;

import java.util.Arrays;

/** This side's proxies, one for each handle, and the handles that it has to give back. */
final class Imports {
  /** How many handles for constructors are asked for at once. */
  static final int RESERVED = 256;

  /** So that no message grows by much. The rest go with later ones. */
  static final int MOST_RELEASES = 1024;

  /** How many places are looked at after any collection. */
  private static final int LEAST_SWEPT = 4096;

  private final Edge edge;
  private Import[] byIndex = new Import[RESERVED];
  private long[] reserved = new long[RESERVED];
  private int reservedCount;

  /** A sweep goes round the table. A reference queue would cost each proxy more than its call. */
  private int cursor;

  private volatile int placesToSweep;
  private int addedSinceSweep;

  Imports(Edge edge) {
    this.edge = edge;
  }

  /** The proxy for a handle that has arrived. */
  synchronized Object arrive(long handle, int form) {
    int index = Export.indexOf(handle);
    Import known = index < byIndex.length ? byIndex[index] : null;
    Object proxy = known != null && known.handle == handle ? known.get() : null;
    if (proxy == null) {
      return edge.newProxy(form, new Arrival(this, handle, form));
    }
    known.arrivals++;
    return proxy;
  }

  synchronized Import add(Object proxy, long handle, int form) {
    int index = Export.indexOf(handle);
    if (index >= byIndex.length) {
      byIndex = Arrays.copyOf(byIndex, Math.max(index + 1, 2 * byIndex.length));
    }
    Import added = new Import(proxy, edge, handle, form);
    // It takes over from a dead proxy that has not been swept.
    Import replaced = byIndex[index];
    added.arrivals = 1;
    if (replaced != null && replaced.handle == handle) {
      added.arrivals += replaced.arrivals;
    }
    if (++addedSinceSweep % LEAST_SWEPT == 0) {
      if (edge.hasCollected()) {
        sweepSome();
      }
      edge.renewSentinel();
    }
    byIndex[index] = added;
    return added;
  }

  /** A handle that the other side has set aside for a new object, or 0. */
  synchronized long takeReserved() {
    return reservedCount == 0 ? 0 : reserved[--reservedCount];
  }

  synchronized void addReserved(Message in) {
    if (reserved.length < reservedCount + RESERVED) {
      reserved = Arrays.copyOf(reserved, reservedCount + RESERVED);
    }
    for (int i = 0; i < RESERVED; i++) {
      reserved[reservedCount++] = in.getLong();
    }
  }

  /** The work is in proportion to how fast proxies are made, not to how many live. */
  synchronized void sweepSome() {
    placesToSweep =
        (int) Math.min(byIndex.length, placesToSweep + LEAST_SWEPT + 4L * addedSinceSweep);
    addedSinceSweep = 0;
  }

  synchronized void sweepAll() {
    placesToSweep = byIndex.length;
  }

  /** Appends the handles of dead proxies, each with its arrivals, and returns how many. */
  int writeReleases(Message out) {
    return placesToSweep == 0 ? 0 : sweep(out);
  }

  private synchronized int sweep(Message out) {
    int count = 0;
    int left = placesToSweep;
    for (; left > 0 && count < MOST_RELEASES; left--) {
      cursor = cursor + 1 < byIndex.length ? cursor + 1 : 0;
      Import each = byIndex[cursor];
      if (each != null && each.refersTo(null)) {
        out.putLong(each.handle);
        out.putLong(each.arrivals);
        byIndex[cursor] = null;
        count++;
      }
    }
    placesToSweep = left;
    return count;
  }
}
