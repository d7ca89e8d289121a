package dev.cleave.enclave;

import com.oracle.svm.core.AlwaysInline;
import com.oracle.svm.core.annotate.AnnotateOriginal;
import com.oracle.svm.core.annotate.TargetClass;
import dev.cleave.wire.Bytes;
import dev.cleave.wire.Line;
import dev.cleave.wire.Message;

/** The steps of every call. Native Image inlines only the very smallest methods by itself. */
final class Inlined {
  static final String HOT = "Each call across the boundary runs it.";

  private Inlined() {}

  @TargetClass(Bytes.class)
  static final class InBytes {
    @AnnotateOriginal
    @AlwaysInline(HOT)
    native int extend(long size);

    @AnnotateOriginal
    @AlwaysInline(HOT)
    native int consume(long size);

    @AnnotateOriginal
    @AlwaysInline(HOT)
    native void putInt(int value);

    @AnnotateOriginal
    @AlwaysInline(HOT)
    native void putLong(long value);

    @AnnotateOriginal
    @AlwaysInline(HOT)
    native int getInt();

    @AnnotateOriginal
    @AlwaysInline(HOT)
    native long getLong();

    @AnnotateOriginal
    @AlwaysInline(HOT)
    native void setHeader(int size, int rest);

    @AnnotateOriginal
    @AlwaysInline(HOT)
    native void pad();

    @AnnotateOriginal
    @AlwaysInline(HOT)
    native void wipe(int size);
  }

  @TargetClass(Message.class)
  static final class InMessage {
    @AnnotateOriginal
    @AlwaysInline(HOT)
    native void begin(int kind, int method);

    @AnnotateOriginal
    @AlwaysInline(HOT)
    native void clear();

    @AnnotateOriginal
    @AlwaysInline(HOT)
    native int sizeAtMost();

    @AnnotateOriginal
    @AlwaysInline(HOT)
    native void finish();

    @AnnotateOriginal
    @AlwaysInline(HOT)
    native void open();

    @AnnotateOriginal
    @AlwaysInline(HOT)
    native Object target(Class<?> type, int face);
  }

  @TargetClass(Line.class)
  static final class InLine {
    @AnnotateOriginal
    @AlwaysInline(HOT)
    native int send(Message message);

    @AnnotateOriginal
    @AlwaysInline(HOT)
    native void receive(Message message, int first);

    @AnnotateOriginal
    @AlwaysInline(HOT)
    native void prepare(Message message);

    @AnnotateOriginal
    @AlwaysInline(HOT)
    native void answer(Message message);
  }
}
