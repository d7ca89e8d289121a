package dev.cleave.enclave;

import com.oracle.svm.core.heap.GCCause;
import com.oracle.svm.core.heap.Heap;
import dev.cleave.wire.Line;
import org.graalvm.nativeimage.c.type.CTypeConversion;

/** An enclave thread's end of its line. The window is its own memory, not the channel. */
final class EnclaveLine extends Line {
  EnclaveLine(EnclaveEdge edge) {
    super(edge, CTypeConversion.asByteBuffer(Guest.window(), PIECE));
  }

  @Override
  protected int transfer(int size, boolean awaits) {
    return Guest.transfer(size, awaits);
  }

  @Override
  protected void collect() {
    Heap.getHeap().getGC().collectCompletely(GCCause.JavaLangSystemGC);
  }
}
