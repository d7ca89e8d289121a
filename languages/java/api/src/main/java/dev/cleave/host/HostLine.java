package dev.cleave.host;

import dev.cleave.wire.Line;
import dev.cleave.wire.Message;
import java.nio.ByteBuffer;

/** A host thread's end of its line. The library has the lane, for each thread of the system's. */
final class HostLine extends Line {
  private final int enclave;
  private final long window;

  /** Thread.isVirtual is newer than Java 17. */
  private final boolean isVirtual =
      Thread.currentThread().getClass().getName().equals("java.lang.VirtualThread");

  private boolean isPinned;

  HostLine(HostEdge edge, int enclave) {
    this(edge, enclave, ByteBuffer.allocateDirect(PIECE));
  }

  private HostLine(HostEdge edge, int enclave, ByteBuffer window) {
    super(edge, window);
    this.enclave = enclave;
    this.window = Native.addressOf(window);
  }

  @Override
  protected void call(Message message) {
    if (depth == 0) {
      forgetFailure();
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
  protected int transfer(int size, boolean awaits) {
    return Native.transfer(enclave, window, size, awaits);
  }

  @Override
  protected void collect() {
    System.gc();
  }
}
