package dev.cleave.wire;

import java.util.Arrays;

/** An exception. It arrives as the nearest of its classes that the receiver can make. */
public final class FailureForm extends Form {
  private static final int MOST_FRAMES = 1024;

  private final int number;
  private final boolean isExact;

  /** That of its cause, and those of its fields; both are null if it is hidden. */
  private final Slot others;

  private final Slot[] fields;

  FailureForm(int number, Class<?> type, Slot[] parts, boolean isExact) {
    super(type, true);
    this.isExact = isExact;
    this.number = number;
    this.others = parts == null ? null : parts[0];
    this.fields = parts == null ? null : Arrays.copyOfRange(parts, 1, parts.length);
  }

  /** Generated code gives each exception that it makes this message. */
  public static String messageOf(Message in, Slot[] fields) {
    return fields != null
        ? in.getText()
        : "thrown in enclave \"" + in.edge.enclave + "\", where its message stays";
  }

  @Override
  boolean matches(Object value) {
    // A subclass of a public exception is not public.
    return isExact ? super.matches(value) : type.isInstance(value);
  }

  @Override
  void write(Object value, Message out) {
    Throwable failure = (Throwable) value;
    if (others == null) {
      return;
    }
    if (type == CannotCrossException.class) {
      out.putText(failure.getMessage());
      return;
    }
    out.edge.write(number, failure, out, fields);
    others.write(failure.getCause(), out);
    Throwable[] suppressed = failure.getSuppressed();
    out.putInt(suppressed.length);
    for (Throwable each : suppressed) {
      others.write(each, out);
    }
    StackTraceElement[] trace = failure.getStackTrace();
    out.putInt(Math.min(trace.length, MOST_FRAMES));
    for (int i = 0; i < Math.min(trace.length, MOST_FRAMES); i++) {
      out.putText(trace[i].getClassName());
      out.putText(trace[i].getMethodName());
      out.putText(trace[i].getFileName());
      out.putInt(trace[i].getLineNumber());
    }
  }

  @Override
  Object read(Message in) {
    if (type == CannotCrossException.class) {
      return new CannotCrossException(in.getText());
    }
    if (type == OutOfMemoryError.class && others == null) {
      return new OutOfMemoryError(
          "enclave \"" + in.edge.enclave + "\" is out of heap; raise its `heap` in cleave.toml");
    }
    Throwable failure = (Throwable) in.edge.read(number, in, fields);
    if (others != null) {
      // A class with fields has said so itself, before it read them.
      if (fields.length == 0) {
        in.begin(failure);
      }
      readHistory(failure, in);
    }
    return failure;
  }

  private void readHistory(Throwable failure, Message in) {
    Throwable cause = (Throwable) others.read(in);
    try {
      failure.initCause(cause);
    } catch (IllegalStateException _) {
      // Some of the JDK's classes cannot be made without one.
      if (cause != null) {
        failure.addSuppressed(cause);
      }
    }
    for (int count = in.getCount(Character.BYTES); count > 0; count--) {
      failure.addSuppressed((Throwable) others.read(in));
    }
    StackTraceElement[] here = failure.getStackTrace();
    int there = in.getCount(Integer.BYTES);
    StackTraceElement[] trace = new StackTraceElement[there + here.length];
    for (int i = 0; i < there; i++) {
      trace[i] = new StackTraceElement(in.getText(), in.getText(), in.getText(), in.getInt());
    }
    System.arraycopy(here, 0, trace, there, here.length);
    failure.setStackTrace(trace);
  }
}
