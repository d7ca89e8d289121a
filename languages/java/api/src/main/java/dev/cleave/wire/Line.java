package dev.cleave.wire;

import java.lang.ref.SoftReference;

/**
 * One thread's conversation with its twin on the other side. They take turns, and a request that is
 * answered by another request nests, as calls do.
 */
public abstract class Line {
  /** The size of the window. A longer message crosses in pieces. */
  protected static final int PIECE = 16384;

  private static final int DEEPEST = 1000;
  private static final int MOST_SCALAR_BYTES = 48;

  protected final Edge edge;

  /** How many of this side's requests are open. */
  protected int depth;

  private Message unused;

  /** For the next large message, which the other side has announced. */
  private byte[] room;

  /** The last large buffer, which is worth keeping while memory allows. */
  private SoftReference<byte[]> spare = new SoftReference<>(null);

  /** An exception that goes back the way it came is the same one again. */
  private Throwable lastSent;

  private Throwable lastReceived;

  /** It is between two turns, and so can make no request. */
  private boolean isBusy;

  /** Why the two sides no longer agree on which request a reply is for, or null. */
  private Throwable breakage;

  /** An object has left by reference since the last message. */
  boolean hasExported;

  protected Line(Edge edge) {
    this.edge = edge;
  }

  /** Copies to the start of the window. The size is in whole words, as in the next. */
  protected abstract void toWindow(byte[] bytes, int at, int size);

  /** Copies from the start of the window. If that is the host's, it is wiped. */
  protected abstract void fromWindow(byte[] bytes, int at, int size);

  /**
   * Sends that many bytes of the window, if any. If it awaits, it then fills the window with the
   * next piece, and returns its size. A short piece of primitives alone need not be wiped.
   */
  protected abstract int transfer(int size, boolean isScalar, boolean awaits);

  /** Collects this side's garbage, all of it. */
  protected abstract void collect();

  /** Whether {@link #collectOtherSide} may be called now. */
  public final boolean canRequest() {
    return !isBusy && !Thread.holdsLock(edge.exports) && !Thread.holdsLock(edge.imports);
  }

  /**
   * Calls {@link #collectOtherSide} if objects that may be dead have piled up, and it has not been
   * asked of late.
   */
  public final void collectOtherSideIfCrowded() {
    if (edge.exports.isCrowded()) {
      collectOtherSide();
    }
  }

  /** Has the other side collect its garbage, and give back the handles of its dead proxies. */
  public final void collectOtherSide() {
    final int count = edge.exports.count();
    if (count == 0) {
      return;
    }
    final long start = System.nanoTime();
    int kind = Message.COLLECT;
    for (int releases = Imports.MOST_RELEASES; releases == Imports.MOST_RELEASES; ) {
      Message message = begin(kind, edge.runtimeMethod());
      converse(message);
      releases = message.releases;
      message.end();
      kind = Message.RELEASE;
    }
    edge.exports.noteCollection(start, count);
  }

  /** Answers requests until the other side's thread ends. */
  public final void serve() {
    isBusy = true;
    Message message = begin(Message.RETURN, 0);
    try {
      for (int size = transfer(0, false, true); size > 0; size = send(message)) {
        receive(message, size);
        edge.require(message.isRequest());
        lastReceived = null;
        answer(message);
      }
    } catch (Throwable cause) {
      throw edge.fail(cause);
    }
  }

  final Message begin(int kind, int method) {
    Message message = unused;
    if (message == null) {
      message = new Message(this);
    } else {
      unused = message.nextUnused;
    }
    message.kind = kind;
    message.method = method;
    message.position = Message.HEADER;
    return message;
  }

  final void recycle(Message message) {
    message.nextUnused = unused;
    unused = message;
  }

  /** A subclass may have to keep its thread in place meanwhile. */
  protected void call(Message message) {
    if (depth >= DEEPEST) {
      throw new StackOverflowError("more than 1,000 calls across a boundary lie within each other");
    }
    converse(message);
  }

  /** The runtime's own requests are within a call already, and must work at any depth. */
  private void converse(Message message) {
    final int method = message.method;
    prepare(message);
    depth++;
    try {
      receive(message, send(message));
      while (message.isRequest()) {
        answer(message);
        receive(message, send(message));
      }
    } catch (Throwable cause) {
      // Noted first, since there may be too little stack even to end the program.
      breakage = cause;
      throw edge.fail(cause);
    }
    depth--;
    if (message.kind != Message.RETURN) {
      throw Line.<RuntimeException>unchecked(readFailure(message, edge.failuresOf(method)));
    }
  }

  /** The other side has forgotten the last exception that it sent, or is another thread. */
  protected final void forgetFailure() {
    lastReceived = null;
  }

  private Throwable readFailure(Message in, Slot failures) {
    Throwable failure = in.kind == Message.RETHROW ? lastSent : (Throwable) failures.read(in);
    edge.require(failure != null && failures.choose(failure) >= 0);
    in.end();
    lastReceived = failure;
    return failure;
  }

  private void answer(Message message) {
    final int method = message.method;
    edge.require(message.kind == Message.CALL || message.method == 1 - edge.runtimeMethod());
    try {
      if (message.kind == Message.CALL) {
        edge.serve(message.method, message);
      } else {
        answerRuntime(message);
      }
      prepare(message);
    } catch (Throwable failure) {
      Slot failures = edge.failuresOf(method);
      try {
        writeFailure(message, failures, failure);
      } catch (RuntimeException | VirtualMachineError second) {
        // Its fields cannot cross, or there is no room for them.
        writeFailure(message, failures, second);
      }
    }
  }

  private void writeFailure(Message out, Slot failures, Throwable thrown) {
    // Other languages can throw a checked exception that no signature has.
    Throwable failure = failures.choose(thrown) >= 0 ? thrown : new RuntimeException(thrown);
    out.begin(failure == lastReceived ? Message.RETHROW : Message.THROW, 0);
    if (out.kind == Message.THROW) {
      failures.write(failure, out);
      prepare(out);
    }
    lastSent = failure;
  }

  private void answerRuntime(Message message) {
    final int kind = message.kind;
    if (kind == Message.MAKE_ROOM) {
      int size = message.getInt();
      edge.require(0 < size && size <= Bytes.MOST_BYTES + Message.UNANNOUNCED);
      room = null;
      room = buffer(size);
    } else if (kind == Message.COLLECT) {
      collect();
      edge.imports.sweepAll();
    }
    message.beginReply();
    if (kind == Message.RESERVE) {
      edge.exports.reserve(message);
    }
  }

  /** Does all that can fail without harm, before a message is sent. */
  private void prepare(Message message) {
    if (edge.hasCollected()) {
      edge.imports.sweepSome();
    }
    if (hasExported) {
      hasExported = false;
      edge.checkPressure(this);
    }
    int size = message.hasObjects ? message.sizeAtMost() : 0;
    if (size > Message.UNANNOUNCED) {
      Message notice = begin(Message.MAKE_ROOM, edge.runtimeMethod());
      notice.putInt(size);
      converse(notice);
      notice.end();
    }
  }

  /** A buffer of at least that size, in whole words. */
  final byte[] buffer(int size) {
    byte[] kept = size > Message.UNANNOUNCED ? spare.get() : null;
    if (kept == null || kept.length < size) {
      return new byte[Bytes.inWords(size)];
    }
    spare.clear();
    return kept;
  }

  final void keep(byte[] buffer) {
    spare = new SoftReference<>(buffer);
  }

  /** Returns the size of the first piece that comes back. */
  private int send(Message message) {
    if (breakage != null) {
      throw edge.fail(breakage);
    }
    isBusy = true;
    message.finish();
    int at = 0;
    for (; message.position - at > PIECE; at += PIECE) {
      toWindow(message.bytes, at, PIECE);
      transfer(PIECE, false, false);
    }
    int last = message.position - at;
    toWindow(message.bytes, at, last);
    return transfer(last, !message.hasObjects && message.position <= MOST_SCALAR_BYTES, true);
  }

  private void receive(Message message, int first) {
    message.clear();
    edge.require(first >= Message.HEADER && first % Long.BYTES == 0);
    if (first > message.bytes.length) {
      message.bytes = buffer(PIECE);
    }
    fromWindow(message.bytes, 0, first);
    int size = (int) message.header();
    edge.require(size >= Message.HEADER && first == Math.min(Bytes.inWords(size), PIECE));
    if (size > first) {
      receiveRest(message, Bytes.inWords(size));
    }
    message.limit = size;
    message.open();
    isBusy = false;
  }

  private void receiveRest(Message message, int size) {
    if (size > message.bytes.length) {
      boolean isAnnounced = room != null && room.length >= size;
      edge.require(isAnnounced || size <= Message.UNANNOUNCED);
      message.position = PIECE;
      message.moveTo(isAnnounced ? room : buffer(Message.UNANNOUNCED));
    }
    room = null;
    for (int at = PIECE; at < size; at += PIECE) {
      int piece = transfer(0, false, true);
      edge.require(piece == Math.min(size - at, PIECE));
      fromWindow(message.bytes, at, piece);
    }
  }

  @SuppressWarnings("unchecked")
  private static <T extends Throwable> T unchecked(Throwable failure) throws T {
    throw (T) failure;
  }
}
