package dev.cleave.enclave;

import org.graalvm.nativeimage.c.function.CFunction;
import org.graalvm.nativeimage.c.function.CFunction.Transition;
import org.graalvm.word.Pointer;
import org.graalvm.word.PointerBase;

/** The enclave runtime's calls. Those that may wait let other threads collect meanwhile. */
final class Guest {
  static final int ABORTED = 0;
  static final int BROKEN_PROTOCOL = 3;

  private Guest() {}

  @CFunction("cleave_java_transfer")
  static native int transfer(int size, boolean isScalar, boolean awaits);

  @CFunction(value = "cleave_java_window", transition = Transition.NO_TRANSITION)
  static native Pointer window();

  @CFunction("cleave_java_report_uncaught")
  static native void reportUncaught();

  @CFunction(value = "cleave_enclave_stop", transition = Transition.NO_TRANSITION)
  static native void stop(int reason);

  @CFunction(value = "cleave_enclave_is_debug", transition = Transition.NO_TRANSITION)
  static native boolean isDebug();

  @CFunction(value = "cleave_java_is_own_thread", transition = Transition.NO_TRANSITION)
  static native boolean isOwnThread();

  @CFunction(value = "cleave_java_log", transition = Transition.NO_TRANSITION)
  static native void log(PointerBase text, long size);

  @CFunction(value = "cleave_java_allow_exit", transition = Transition.NO_TRANSITION)
  static native void allowExit();

  /** The last three return a size, or a negated errno. */
  @CFunction("cleave_java_seal")
  static native long seal(
      PointerBase to, long room, PointerBase from, long size, PointerBase label);

  @CFunction("cleave_java_unseal")
  static native long unseal(
      PointerBase to, long room, PointerBase from, long size, PointerBase label);

  @CFunction("cleave_java_evidence")
  static native long evidence(PointerBase to, long room, PointerBase data);
}
