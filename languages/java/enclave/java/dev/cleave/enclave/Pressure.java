package dev.cleave.enclave;

import com.oracle.svm.core.annotate.Alias;
import com.oracle.svm.core.annotate.Substitute;
import com.oracle.svm.core.annotate.TargetClass;
import com.oracle.svm.core.genscavenge.GCImpl;
import com.oracle.svm.core.genscavenge.HeapImpl;
import com.oracle.svm.core.heap.GCCause;
import com.oracle.svm.core.heap.OutOfMemoryUtil;
import com.oracle.svm.core.heap.RestrictHeapAccess;
import com.oracle.svm.core.threadlocal.FastThreadLocalFactory;
import com.oracle.svm.core.threadlocal.FastThreadLocalInt;
import dev.cleave.wire.Line;
import org.graalvm.word.UnsignedWord;

/**
 * Replaces the collector's check before a slow allocation. When the heap is full, much of it may be
 * held only by proxies that are dead, so the host collects before anything is refused.
 */
@TargetClass(GCImpl.class)
final class Pressure {
  @Alias
  native boolean collectWithoutAllocating(GCCause cause, boolean isComplete);

  @Substitute
  public void maybeCollectOnAllocation(UnsignedWord size) {
    if (GCImpl.getPolicy().shouldCollectOnAllocation()) {
      collectWithoutAllocating(Causes.OnAllocation, false);
    }
    // The collector has no limit yet while Java starts.
    if (EnclaveEdge.instance == null
        || Relief.fits(size)
        || GCImpl.shouldIgnoreOutOfMemory()
        || Relief.IS_ASKING.get() != 0) {
      return;
    }
    collectWithoutAllocating(Causes.OnAllocation, true);
    // If little would be left, each allocation from here on would cost a whole collection.
    if (Relief.fits(size.add(GCImpl.getPolicy().getMaximumHeapSize().unsignedDivide(4)))) {
      return;
    }
    if (Relief.collectHost()) {
      collectWithoutAllocating(Causes.OnAllocation, true);
      if (!Relief.fits(size)) {
        throw OutOfMemoryUtil.heapSizeExceeded();
      }
    }
  }

  @TargetClass(className = "com.oracle.svm.core.genscavenge.GenScavengeGCCause")
  static final class Causes {
    @Alias static GCCause OnAllocation;
  }

  static final class Relief {
    /** Asking takes a little memory too, and so is not held to the limit. */
    static final FastThreadLocalInt IS_ASKING = FastThreadLocalFactory.createInt("IS_ASKING");

    private Relief() {}

    static boolean fits(UnsignedWord size) {
      return !GCImpl.getPolicy().isOutOfMemory(HeapImpl.getAccounting().getUsedBytes().add(size));
    }

    /** Returns false in the midst of a message, which may overdraw the heap by a little. */
    @RestrictHeapAccess(
        access = RestrictHeapAccess.Access.UNRESTRICTED,
        reason = "No object is half made yet, and the limit is lifted.")
    static boolean collectHost() {
      IS_ASKING.set(1);
      try {
        Line line = EnclaveEdge.instance.lineIfOurTurn();
        if (line == null) {
          return false;
        }
        line.collectOtherSide();
        return true;
      } finally {
        IS_ASKING.set(0);
      }
    }
  }
}
