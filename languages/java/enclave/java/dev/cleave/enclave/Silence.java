package dev.cleave.enclave;

import com.oracle.svm.core.heap.RestrictHeapAccess;
import com.oracle.svm.core.log.LogHandlerExtension;
import org.graalvm.nativeimage.c.function.CodePointer;
import org.graalvm.nativeimage.c.type.CCharPointer;
import org.graalvm.word.UnsignedWord;

/** The virtual machine's own log, which can hold stacks and messages. Only debug builds show it. */
final class Silence implements LogHandlerExtension {
  private static final String ANY_TIME = "It may run when the heap is broken.";

  @Override
  @RestrictHeapAccess(access = RestrictHeapAccess.Access.NO_ALLOCATION, reason = ANY_TIME)
  public void log(CCharPointer bytes, UnsignedWord length) {
    Guest.log(bytes, length.rawValue());
  }

  /** Whether to describe the crash. */
  @Override
  @RestrictHeapAccess(access = RestrictHeapAccess.Access.NO_ALLOCATION, reason = ANY_TIME)
  public boolean fatalContext(CodePointer caller, String message, Throwable failure) {
    return Guest.isDebug();
  }

  @Override
  @RestrictHeapAccess(access = RestrictHeapAccess.Access.NO_ALLOCATION, reason = ANY_TIME)
  public void flush() {}

  @Override
  @RestrictHeapAccess(access = RestrictHeapAccess.Access.NO_ALLOCATION, reason = ANY_TIME)
  public void fatalError() {
    Guest.stop(Guest.ABORTED);
  }
}
