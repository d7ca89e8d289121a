package dev.cleave.wire;

import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;

/** An object of this side's that the other side has a handle to. */
public final class Export {
  /** The face of an object that crosses as its own class, and not as one of its interfaces. */
  static final int OWN_CLASS = -1;

  private static final AtomicIntegerFieldUpdater<Export> CLAIMS =
      AtomicIntegerFieldUpdater.newUpdater(Export.class, "claims");

  /** A place in the table, below a number that no earlier handle of that place has had. */
  final long handle;

  /** The form of the interface through which it may be called. */
  final int face;

  /** Null until its constructor has begun. */
  Object object;

  /** Whether it may be used: not if only an unfinished or failed constructor has had it. */
  volatile boolean isOpen;

  /** 1 once a constructor has taken it. */
  private volatile int claims;

  /** How often the handle has been sent and not given back. */
  long departures;

  /** The same object's with another interface. */
  Export next;

  Export(long handle, int face, Object object) {
    this.object = object;
    this.handle = handle;
    this.face = face;
  }

  static int indexOf(long handle) {
    return (int) handle & Integer.MAX_VALUE;
  }

  /** A constructor calls this first, so that its object is known if it lets it out. */
  public void bind(Exported newborn) {
    object = newborn;
    newborn.cleaveExport(this);
  }

  /** Returns whether it was still free for a constructor. */
  boolean claim() {
    return object == null && CLAIMS.compareAndSet(this, 0, 1);
  }

  /** The constructor has returned. */
  public void open() {
    isOpen = true;
  }
}
