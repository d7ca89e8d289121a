package dev.cleave.enclave;

import com.oracle.svm.core.AlwaysInline;
import com.oracle.svm.core.heap.GCCause;
import com.oracle.svm.core.heap.Heap;
import dev.cleave.wire.Line;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.graalvm.nativeimage.c.type.CTypeConversion;
import org.graalvm.word.Pointer;

/** An enclave thread's end of its line. The window is its own memory, not the channel. */
final class EnclaveLine extends Line {
  /** Up to this size, a loop is quicker than a copy in bulk. */
  private static final int SHORT = 64;

  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private final Pointer window = Guest.window();
  private final ByteBuffer buffer = CTypeConversion.asByteBuffer(window, PIECE);

  EnclaveLine(EnclaveEdge edge) {
    super(edge);
  }

  @Override
  @AlwaysInline(Inlined.HOT)
  protected void toWindow(byte[] bytes, int at, int size) {
    if (size > SHORT) {
      buffer.put(0, bytes, at, size);
      return;
    }
    for (int i = 0; i < size; i += Long.BYTES) {
      window.writeLong(i, (long) WORDS.get(bytes, at + i));
    }
  }

  @Override
  @AlwaysInline(Inlined.HOT)
  protected void fromWindow(byte[] bytes, int at, int size) {
    if (size > SHORT) {
      buffer.get(0, bytes, at, size);
      return;
    }
    for (int i = 0; i < size; i += Long.BYTES) {
      WORDS.set(bytes, at + i, window.readLong(i));
    }
  }

  @Override
  protected int transfer(int size, boolean isScalar, boolean awaits) {
    return Guest.transfer(size, isScalar, awaits);
  }

  @Override
  protected void collect() {
    Heap.getHeap().getGC().collectCompletely(GCCause.JavaLangSystemGC);
  }
}
