package dev.cleave.wire;

import java.lang.ref.ReferenceQueue;
import java.util.ArrayDeque;
import java.util.Arrays;

/** This side's proxies, one for each handle, and the handles that it has to give back. */
final class Imports {
  /** How many handles for constructors are asked for at once. */
  static final int RESERVED = 256;

  /** So that no message grows by much. The rest go with later ones. */
  static final int MOST_RELEASES = 1024;

  private final Edge edge;
  private final ReferenceQueue<Object> dead = new ReferenceQueue<>();
  private final ArrayDeque<Import> swept = new ArrayDeque<>();
  private volatile boolean hasSwept;
  private Import[] byIndex = new Import[RESERVED];
  private long[] reserved = new long[RESERVED];
  private int reservedCount;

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
    Import added = new Import(proxy, dead, edge, handle, form);
    // A dead proxy that is not yet in the queue never will be, once the table has dropped it.
    Import replaced = byIndex[index];
    added.arrivals = 1;
    if (replaced != null && replaced.handle == handle) {
      added.arrivals += replaced.arrivals;
      replaced.arrivals = 0;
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

  /** Finds the proxies that a collection has just killed, which the queue shows only later. */
  synchronized void sweep() {
    for (Import each : byIndex) {
      if (each != null && each.refersTo(null)) {
        swept.add(each);
        hasSwept = true;
      }
    }
  }

  /** Appends the handles of dead proxies, each with its arrivals, and returns how many. */
  int writeReleases(Message out) {
    Import first = (Import) dead.poll();
    return first == null && !hasSwept ? 0 : writeReleases(out, first);
  }

  private synchronized int writeReleases(Message out, Import first) {
    int count = 0;
    for (Import next = first != null ? first : swept.poll(); next != null; ) {
      if (next.arrivals > 0) {
        out.putLong(next.handle);
        out.putLong(next.arrivals);
        next.arrivals = 0;
        count++;
      }
      int index = Export.indexOf(next.handle);
      if (byIndex[index] == next) {
        byIndex[index] = null;
      }
      next = count == MOST_RELEASES ? null : swept.isEmpty() ? (Import) dead.poll() : swept.poll();
    }
    hasSwept = !swept.isEmpty();
    return count;
  }
}
