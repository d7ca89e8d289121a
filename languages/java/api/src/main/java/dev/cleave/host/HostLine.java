package dev.cleave.host;

import dev.cleave.wire.Line;
import dev.cleave.wire.Message;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A host thread's end of its line. The library has the lane, for each thread of the system's. */
final class HostLine extends Line {
  /** Up to this size, a loop is quicker than a copy in bulk. */
  private static final int SHORT = 64;

  /** The JVM keeps about 100 KiB to itself, and sending an exception may load classes. */
  private static final int LEAST_STACK = 160 << 10;

  private static final byte[] ZEROS = new byte[PIECE];
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private final int enclave;
  private final ByteBuffer window = ByteBuffer.allocateDirect(PIECE).order(ByteOrder.LITTLE_ENDIAN);
  private final long address = Native.addressOf(window);

  private final boolean isVirtual = Thread.currentThread().isVirtual();
  private boolean isPinned;

  HostLine(HostEdge edge, int enclave) {
    super(edge);
    this.enclave = enclave;
  }

  @Override
  protected void call(Message message) {
    if (depth == 0) {
      forgetFailure();
    } else if (Native.stackLeft() < LEAST_STACK) {
      // Now, since in the midst of a crossing it would end the program.
      throw new StackOverflowError();
    }
    if (!isVirtual || isPinned) {
      super.call(message);
      return;
    }
    isPinned = true;
    try {
      Native.runPinned(() -> super.call(message));
    } finally {
      isPinned = false;
    }
  }

  @Override
  protected void toWindow(byte[] bytes, int at, int size) {
    if (size > SHORT) {
      window.put(0, bytes, at, size);
      return;
    }
    for (int i = 0; i < size; i += Long.BYTES) {
      window.putLong(i, (long) WORDS.get(bytes, at + i));
    }
  }

  @Override
  protected void fromWindow(byte[] bytes, int at, int size) {
    if (size > SHORT) {
      window.get(0, bytes, at, size).put(0, ZEROS, 0, size);
      return;
    }
    for (int i = 0; i < size; i += Long.BYTES) {
      WORDS.set(bytes, at + i, window.getLong(i));
      window.putLong(i, 0);
    }
  }

  @Override
  protected int transfer(int size, boolean isScalar, boolean awaits) {
    return Native.transfer(enclave, address, size, isScalar, awaits);
  }

  @Override
  protected void collect() {
    System.gc();
  }
}
