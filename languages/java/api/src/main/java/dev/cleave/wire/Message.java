package dev.cleave.wire;

/**
 * One turn on a line. A request becomes its own reply, so each nested call has one of these. One
 * that an exception leaves behind is simply not used again.
 */
public final class Message extends Bytes {
  static final int CALL = 0;
  static final int RESERVE = 1;
  static final int MAKE_ROOM = 2;
  static final int COLLECT = 3;
  static final int RELEASE = 4;
  static final int RETURN = 5;
  static final int THROW = 6;
  static final int RETHROW = 7;

  /** The size, and then the kind, the flags and the method. */
  static final int HEADER = 2 * Integer.BYTES;

  /** A larger one is announced, so that making room for it can fail without harm. */
  static final int UNANNOUNCED = 1 << 16;

  private static final int MOST_KEPT = 1 << 18;
  private static final int KIND_MASK = 7;
  private static final int HAS_TARGET = 8;
  private static final int HAS_HANDLES = 16;
  private static final int METHOD_SHIFT = 5;
  private static final int RELEASE_BYTES = 2 * Long.BYTES;

  final Graph graph = new Graph();
  final References references;
  Message nextUnused;
  int kind;
  int method;
  int nesting;

  /** How many handles the other side gave back with it. */
  int releases;

  /** The proxy that is called, or in a request that has arrived, its {@link Export}. */
  private Object target;

  /** How many bytes are to be wiped, besides those up to the position. */
  private int used;

  Message(Line line) {
    super(line);
    this.references = new References(edge);
  }

  /** Sends a request, serves callbacks, and leaves the result to be read; or throws. */
  public void call() {
    line.call(this);
  }

  public void putObject(Object value, int slot) {
    edge.slots[slot].write(value, this);
  }

  public Object getObject(int slot) {
    return edge.slots[slot].read(this);
  }

  /** The result has been read. */
  public void end() {
    clear();
    line.recycle(this);
  }

  /** The arguments have been read. */
  public void beginReply() {
    begin(RETURN, 0);
  }

  /** The object whose method is called. {@code face} is the form of an interface, or -1. */
  public Object target(Class<?> type, int face) {
    edge.require(target instanceof Export export && export.face == face);
    Object object = edge.exports.objectOf((Export) target);
    edge.require(type.isInstance(object));
    return object;
  }

  /** The handle that a constructor's object is to have. */
  public Export newborn() {
    edge.require(target instanceof Export reserved && reserved.claim());
    line.hasExported = true;
    return (Export) target;
  }

  /** An object is about to read its fields, which may lead back to it. */
  public void begin(Object object) {
    graph.begin(object);
  }

  void begin(int kind, int method) {
    clear();
    this.kind = kind;
    this.method = method;
    position = HEADER;
  }

  void aimAt(Remote proxy) {
    target = proxy;
    putLong(proxy.cleaveImport().handle);
  }

  boolean isRequest() {
    return kind < RETURN;
  }

  /** No less than the size that {@link #finish} gives it. It makes sure that the handles fit. */
  int sizeAtMost() {
    int values = position;
    long handles = (long) references.count * References.BYTES_EACH + 2 * Long.BYTES;
    position = extend(handles);
    return values + (int) handles + Imports.MOST_RELEASES * RELEASE_BYTES;
  }

  /** Adds the handles and the header. It cannot be undone. */
  void finish() {
    if (references.count > 0) {
      references.writeHandles(this);
    }
    int given = edge.imports.writeReleases(this);
    boolean hasHandles = references.count + given > 0;
    if (hasHandles) {
      putInt(references.count);
      putInt(given);
    }
    int flags = (target == null ? 0 : HAS_TARGET) | (hasHandles ? HAS_HANDLES : 0);
    setHeader(position, method << METHOD_SHIFT | flags | kind);
    pad();
  }

  /** Takes the header and the handles of the bytes that have arrived, up to the limit. */
  void open() {
    used = limit;
    position = HEADER;
    int head = (int) (header() >>> Integer.SIZE);
    kind = head & KIND_MASK;
    method = head >>> METHOD_SHIFT;
    releases = 0;
    if ((head & HAS_TARGET) != 0) {
      target = edge.exports.find(getLong());
    }
    if ((head & HAS_HANDLES) != 0) {
      openHandles();
    }
  }

  private void openHandles() {
    final int values = position;
    hasObjects = true;
    position = Math.max(values, limit - 2 * Integer.BYTES);
    int handles = getInt();
    releases = getInt();
    long size = (long) handles * References.BYTES_EACH + (long) releases * RELEASE_BYTES;
    long start = limit - 2 * Integer.BYTES - size;
    edge.require(handles >= 0 && releases >= 0 && start >= values);
    position = (int) start;
    references.readHandles(this, handles);
    if (releases > 0) {
      edge.exports.release(this, releases);
    }
    position = values;
    limit = (int) start;
  }

  void clear() {
    wipe(Math.max(used, position));
    if (hasObjects) {
      clearObjects();
    }
    target = null;
    used = 0;
    position = 0;
    limit = 0;
  }

  private void clearObjects() {
    if (bytes.length > MOST_KEPT) {
      line.keep(bytes);
      bytes = new byte[FIRST_SIZE];
    }
    graph.clear();
    references.clear();
    hasObjects = false;
    nesting = 0;
  }
}
