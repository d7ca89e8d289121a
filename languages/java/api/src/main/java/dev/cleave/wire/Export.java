package dev.cleave.wire;

/** An object of this side's that the other side has a handle to. */
public final class Export {
  /** The face of an object that crosses as its own class, and not as one of its interfaces. */
  static final int OWN_CLASS = -1;

  /** A place in the table, below a number that no earlier handle of that place has had. */
  final long handle;

  /** The form of the interface through which it may be called. */
  final int face;

  private final Exports table;

  /** Null until its constructor has begun. */
  Object object;

  /** Whether it may be used: not if only an unfinished or failed constructor has had it. */
  volatile boolean isOpen;

  boolean isClaimed;

  /** How often the handle has been sent and not given back. */
  long departures;

  /** The same object's with another face. */
  Export next;

  Export(Exports table, long handle, int face) {
    this.table = table;
    this.handle = handle;
    this.face = face;
  }

  static int indexOf(long handle) {
    return (int) handle & Integer.MAX_VALUE;
  }

  /** A constructor calls this first, so that its object is known if it lets it out. */
  public void bind(Object newborn) {
    table.bind(this, newborn);
  }

  /** The constructor has returned. */
  public void open() {
    isOpen = true;
  }
}
