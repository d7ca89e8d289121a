package dev.cleave.wire;

import java.util.Arrays;
import java.util.IdentityHashMap;

/**
 * The objects that the other side has handles to, which this keeps alive. Each handle is counted as
 * it leaves and comes back, so one that is in flight while its last proxy dies stays good.
 */
final class Exports {
  private static final int LEAST_CROWD = 1 << 16;

  /** About what it costs to keep a dead object through this side's collections. */
  private static final long NANOSECONDS_SAVED_EACH = 500;

  /** So that at most a fifth of the time goes to collections that do not pay for themselves. */
  private static final int REST_PER_COLLECTION = 4;

  private final Edge edge;

  /** Those that cross as interfaces. */
  private final IdentityHashMap<Object, Export> byObject = new IdentityHashMap<>();

  private volatile Export[] byIndex = new Export[Imports.RESERVED];
  private int[] unused = new int[Imports.RESERVED];
  private int unusedCount;
  private int end;
  private long serial;
  private int countAfterCollection;
  private long restsUntil = System.nanoTime();

  Exports(Edge edge) {
    this.edge = edge;
  }

  /** What the other side has named. It takes no lock: only a live handle can be named. */
  Export find(long handle) {
    Export[] table = byIndex;
    int index = Export.indexOf(handle);
    Export found = index < table.length ? table[index] : null;
    edge.require(found != null && found.handle == handle);
    return found;
  }

  Object objectOf(Export export) {
    edge.require(export.isOpen);
    return export.object;
  }

  synchronized long depart(Object object, int face) {
    Export export = face == Export.OWN_CLASS ? exportOf((Exported) object) : exportOf(object, face);
    export.isOpen = true;
    export.departures++;
    return export.handle;
  }

  private Export exportOf(Exported object) {
    Export export = object.cleaveExport();
    // A clone has its original's, and one that has been given back is no longer good.
    if (export == null || export.object != object || export.departures == 0) {
      export = add(Export.OWN_CLASS, object);
      object.cleaveExport(export);
    }
    return export;
  }

  private Export exportOf(Object object, int face) {
    Export first = byObject.get(object);
    Export export = first;
    while (export != null && export.face != face) {
      export = export.next;
    }
    if (export == null) {
      export = add(face, object);
      export.next = first;
      byObject.put(object, export);
    }
    return export;
  }

  /**
   * Appends handles for the other side to give to constructors. So its proxy has a handle before
   * the object exists, and no thread can be sent that object and make a second proxy.
   */
  synchronized void reserve(Message out) {
    for (int i = 0; i < Imports.RESERVED; i++) {
      Export export = add(Export.OWN_CLASS, null);
      export.departures = 1;
      out.putLong(export.handle);
    }
  }

  synchronized void release(Message in, int count) {
    for (int i = 0; i < count; i++) {
      Export export = find(in.getLong());
      long arrivals = in.getLong();
      edge.require(0 < arrivals && arrivals <= export.departures);
      export.departures -= arrivals;
      if (export.departures == 0) {
        remove(export);
      }
    }
  }

  synchronized int count() {
    return end - unusedCount;
  }

  /** Each collection here copies them all, dead or not, until the other side has had one. */
  synchronized boolean isCrowded() {
    return count() > Math.max(LEAST_CROWD, 2L * countAfterCollection)
        && System.nanoTime() - restsUntil > 0;
  }

  /** The other side has been collecting since then, when there were that many. */
  synchronized void noteCollection(long start, int countBefore) {
    long now = System.nanoTime();
    long saved = NANOSECONDS_SAVED_EACH * Math.max(0, countBefore - count());
    restsUntil = now + REST_PER_COLLECTION * (now - start - saved);
    countAfterCollection = count();
  }

  private Export add(int face, Object object) {
    if (unusedCount == 0 && end == byIndex.length) {
      unused = new int[2 * end];
      byIndex = Arrays.copyOf(byIndex, 2 * end);
    }
    int index = unusedCount > 0 ? unused[--unusedCount] : end++;
    // The top bit keeps it from being 0.
    Export export = new Export(Long.MIN_VALUE | ++serial << Integer.SIZE | index, face, object);
    byIndex[index] = export;
    return export;
  }

  private void remove(Export export) {
    int index = Export.indexOf(export.handle);
    byIndex[index] = null;
    unused[unusedCount++] = index;
    Export before = export.face == Export.OWN_CLASS ? null : byObject.remove(export.object);
    if (before == export) {
      if (export.next != null) {
        byObject.put(export.object, export.next);
      }
    } else if (before != null) {
      byObject.put(export.object, before);
      while (before.next != export) {
        before = before.next;
      }
      before.next = export.next;
    }
  }
}
