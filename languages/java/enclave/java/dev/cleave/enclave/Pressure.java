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
    // The collector has no limit yet while Java starts.
    final boolean isExempt =
        EnclaveEdge.instance == null
            || GCImpl.shouldIgnoreOutOfMemory()
            || Relief.IS_ASKING.get() != 0;
    if (Relief.IS_ASKING.get() == 0 && GCImpl.getPolicy().shouldCollectOnAllocation()) {
      if (!isExempt) {
        Relief.collectHost(false);
      }
      collectWithoutAllocating(Causes.OnAllocation, false);
    }
    if (isExempt || Relief.fits(size)) {
      return;
    }
    collectWithoutAllocating(Causes.OnAllocation, true);
    // If little would be left, each allocation from here on would cost a whole collection.
    if (Relief.fits(size.add(GCImpl.getPolicy().getMaximumHeapSize().unsignedDivide(4)))) {
      return;
    }
    if (Relief.collectHost(true)) {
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
    /** Asking takes a little memory too, and so starts no collection and has no limit. */
    static final FastThreadLocalInt IS_ASKING = FastThreadLocalFactory.createInt("IS_ASKING");

    private Relief() {}

    static boolean fits(UnsignedWord size) {
      return !GCImpl.getPolicy().isOutOfMemory(HeapImpl.getAccounting().getUsedBytes().add(size));
    }

    /** Returns false in the midst of a message, which may overdraw the heap by a little. */
    @RestrictHeapAccess(
        access = RestrictHeapAccess.Access.UNRESTRICTED,
        reason = "No object is half made yet, and the limit is lifted.")
    static boolean collectHost(boolean isUrgent) {
      IS_ASKING.set(1);
      try {
        Line line = EnclaveEdge.instance.lineIfOurTurn();
        if (line == null) {
          return false;
        }
        if (isUrgent) {
          line.collectOtherSide();
        } else {
          line.collectOtherSideIfCrowded();
        }
        return true;
      } finally {
        IS_ASKING.set(0);
      }
    }
  }
}
