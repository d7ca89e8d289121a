package dev.cleave.wire;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** The bytes of a message, which are written or read in order. All reads are checked. */
public abstract class Bytes {
  private static final int SHORT = 32;
  static final int FIRST_SIZE = 2048;
  static final int MOST_BYTES = 1 << 30;

  private static final VarHandle CHARS = view(char[].class);
  private static final VarHandle INTS = view(int[].class);
  private static final VarHandle LONGS = view(long[].class);

  final Line line;
  final Edge edge;
  byte[] bytes = new byte[FIRST_SIZE];
  int position;

  /** Where reading must stop. */
  int limit;

  /** Whether it holds more than primitives. */
  boolean hasObjects;

  Bytes(Line line) {
    this.line = line;
    this.edge = line.edge;
  }

  static int inWords(int size) {
    return size + Long.BYTES - 1 & -Long.BYTES;
  }

  /** Fills the last word with zeros, so that no stale byte is sent. */
  final void pad() {
    int end = position;
    if (end % Long.BYTES != 0) {
      putLong(0);
      position = inWords(end);
    }
  }

  final long header() {
    return (long) LONGS.get(bytes, 0);
  }

  /** In one store, since it is soon loaded as one. */
  final void setHeader(int size, int rest) {
    LONGS.set(bytes, 0, (long) rest << Integer.SIZE | size);
  }

  private static VarHandle view(Class<?> array) {
    return MethodHandles.byteArrayViewVarHandle(array, ByteOrder.LITTLE_ENDIAN);
  }

  public final void putBoolean(boolean value) {
    putByte((byte) (value ? 1 : 0));
  }

  public final void putByte(byte value) {
    int at = extend(Byte.BYTES);
    bytes[at] = value;
  }

  public final void putChar(char value) {
    int at = extend(Character.BYTES);
    CHARS.set(bytes, at, value);
  }

  public final void putShort(short value) {
    putChar((char) value);
  }

  public final void putInt(int value) {
    setInt(extend(Integer.BYTES), value);
  }

  public final void putLong(long value) {
    int at = extend(Long.BYTES);
    LONGS.set(bytes, at, value);
  }

  public final void putFloat(float value) {
    putInt(Float.floatToRawIntBits(value));
  }

  public final void putDouble(double value) {
    putLong(Double.doubleToRawLongBits(value));
  }

  public final boolean getBoolean() {
    return getByte() != 0;
  }

  public final byte getByte() {
    return bytes[consume(Byte.BYTES)];
  }

  public final char getChar() {
    return (char) CHARS.get(bytes, consume(Character.BYTES));
  }

  public final short getShort() {
    return (short) getChar();
  }

  public final int getInt() {
    return (int) INTS.get(bytes, consume(Integer.BYTES));
  }

  public final long getLong() {
    return (long) LONGS.get(bytes, consume(Long.BYTES));
  }

  public final float getFloat() {
    return Float.intBitsToFloat(getInt());
  }

  public final double getDouble() {
    return Double.longBitsToDouble(getLong());
  }

  /**
   * A count of things that follow, each of at least that size. So no lie can make room be taken.
   */
  public final int getCount(int leastBytes) {
    int count = getInt();
    edge.require(count >= 0 && (long) count * leastBytes <= limit - position);
    return count;
  }

  /** As Latin-1 or UTF-16, since UTF-8 has no place for a lone surrogate. It may be null. */
  @SuppressWarnings("deprecation")
  public final void putText(String text) {
    int all = 0;
    for (int i = 0; text != null && i < text.length(); i++) {
      all |= text.charAt(i);
    }
    int width = text == null ? 0 : all < 256 ? 1 : 2;
    putByte((byte) width);
    if (width == 1) {
      putInt(text.length());
      int at = extend(text.length());
      text.getBytes(0, text.length(), bytes, at);
    } else if (width == 2) {
      putInt(text.length());
      roomFor(text.length(), width).asCharBuffer().put(text);
    }
  }

  public final String getText() {
    int width = getByte();
    if (width == 0) {
      return null;
    }
    int length = getCount(1);
    return width == 1
        ? new String(bytes, consume(length), length, StandardCharsets.ISO_8859_1)
        : next(length, Character.BYTES).asCharBuffer().toString();
  }

  final ByteBuffer roomFor(int count, int width) {
    int at = extend((long) count * width);
    return ByteBuffer.wrap(bytes, at, position - at).order(ByteOrder.LITTLE_ENDIAN);
  }

  final ByteBuffer next(int count, int width) {
    int at = consume((long) count * width);
    return ByteBuffer.wrap(bytes, at, position - at).order(ByteOrder.LITTLE_ENDIAN);
  }

  final void setInt(int at, int value) {
    INTS.set(bytes, at, value);
  }

  /** Returns where the new bytes begin. It may replace the array. */
  final int extend(long size) {
    int at = position;
    if (size > bytes.length - at) {
      grow(at + size);
    }
    position = at + (int) size;
    return at;
  }

  final int consume(long size) {
    int at = position;
    edge.require(size <= limit - at);
    position = at + (int) size;
    return at;
  }

  private void grow(long needed) {
    if (needed > MOST_BYTES) {
      throw new CannotCrossException("the values of one call take more than 1 GiB; send parts");
    }
    // A large array gets just enough room for the little that usually follows it.
    long size = Math.max(needed + Line.PIECE, 2L * bytes.length);
    moveTo(line.buffer((int) Math.min(size, MOST_BYTES)));
  }

  final void moveTo(byte[] larger) {
    System.arraycopy(bytes, 0, larger, 0, position);
    wipe(position);
    bytes = larger;
  }

  /** A heap dump of the host must not show what has merely passed through. */
  final void wipe(int size) {
    if (edge.isInside) {
      return;
    }
    if (size > SHORT) {
      Arrays.fill(bytes, 0, size, (byte) 0);
      return;
    }
    for (int at = 0; at < SHORT; at += Long.BYTES) {
      LONGS.set(bytes, at, 0L);
    }
  }
}
