package dev.cleave.enclave;

import com.oracle.svm.core.Uninterruptible;
import com.oracle.svm.core.os.VirtualMemoryProvider;
import org.graalvm.nativeimage.c.function.CFunction;
import org.graalvm.nativeimage.c.function.CFunction.Transition;
import org.graalvm.word.Pointer;
import org.graalvm.word.PointerBase;
import org.graalvm.word.UnsignedWord;
import org.graalvm.word.WordBase;
import org.graalvm.word.WordFactory;

/** The Java heap is one block of the enclave's heap, whose pages can always be read and written. */
final class Memory implements VirtualMemoryProvider {
  private static final String EARLY = Uninterruptible.CALLED_FROM_UNINTERRUPTIBLE_CODE;

  @CFunction(value = "aligned_alloc", transition = Transition.NO_TRANSITION)
  private static native Pointer allocate(UnsignedWord alignment, UnsignedWord size);

  @Override
  @Uninterruptible(reason = EARLY, mayBeInlined = true)
  public UnsignedWord getGranularity() {
    return WordFactory.unsigned(4096);
  }

  @Override
  @Uninterruptible(reason = EARLY, mayBeInlined = true)
  public Pointer reserve(UnsignedWord size, UnsignedWord alignment, boolean isCode) {
    return allocate(alignment, size);
  }

  @Override
  @Uninterruptible(reason = EARLY, mayBeInlined = true)
  public Pointer mapFile(
      PointerBase start, UnsignedWord size, WordBase file, UnsignedWord offset, int access) {
    return WordFactory.nullPointer();
  }

  @Override
  @Uninterruptible(reason = EARLY, mayBeInlined = true)
  public Pointer commit(PointerBase start, UnsignedWord size, int access) {
    return (Pointer) start;
  }

  @Override
  @Uninterruptible(reason = EARLY, mayBeInlined = true)
  public int protect(PointerBase start, UnsignedWord size, int access) {
    return 0;
  }

  @Override
  @Uninterruptible(reason = EARLY, mayBeInlined = true)
  public int uncommit(PointerBase start, UnsignedWord size) {
    return 0;
  }

  @Override
  @Uninterruptible(reason = EARLY, mayBeInlined = true)
  public int free(PointerBase start, UnsignedWord size) {
    return 0;
  }
}
