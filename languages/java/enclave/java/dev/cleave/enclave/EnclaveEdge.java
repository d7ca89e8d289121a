package dev.cleave.enclave;

import com.oracle.svm.core.log.Log;
import com.oracle.svm.core.threadlocal.FastThreadLocalFactory;
import com.oracle.svm.core.threadlocal.FastThreadLocalObject;
import dev.cleave.wire.Edge;
import dev.cleave.wire.Line;
import dev.cleave.wire.Platform;
import org.graalvm.nativeimage.IsolateThread;
import org.graalvm.nativeimage.c.function.CEntryPoint;

/** An enclave's side of its boundary. */
public abstract class EnclaveEdge extends Edge {
  /** One for each thread of the system's, since that is what has a fiber. */
  private static final FastThreadLocalObject<Line> LINE =
      FastThreadLocalFactory.createObject(Line.class, "EnclaveEdge.LINE");

  static volatile EnclaveEdge instance;

  protected EnclaveEdge(String enclave, int forms, int slots, String failures) {
    super(enclave, true, forms, slots, failures);
  }

  /** The generated class calls this as it is initialised. */
  protected static void install(EnclaveEdge edge) {
    Platform.install(new EnclavePlatform());
    // The usual handler prints the message and the trace.
    Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
      Log.log().exception(failure).newline();
      Guest.reportUncaught();
    });
    instance = edge;
  }

  @CEntryPoint(name = "cleave_java_serve")
  static void serve(IsolateThread thread) throws ClassNotFoundException {
    Class.forName("dev.cleave.generated.Inside");
    instance.line().serve();
  }

  /** Null unless a request may be made. A thread of the host's begins with the host's turn. */
  final Line lineIfOurTurn() {
    Line line = Guest.isOwnThread() ? line() : LINE.get();
    return line != null && line.canRequest() ? line : null;
  }

  @Override
  protected final Line line() {
    Line line = LINE.get();
    if (line == null) {
      line = new EnclaveLine(this);
      LINE.set(line);
    }
    return line;
  }

  @Override
  protected final Error fail(Throwable cause) {
    Log.log().exception(cause == null ? new Error() : cause).newline();
    Guest.stop(cause == null ? Guest.BROKEN_PROTOCOL : Guest.ABORTED);
    return null;
  }
}
