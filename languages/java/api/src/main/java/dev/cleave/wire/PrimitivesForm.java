package dev.cleave.wire;

import java.lang.reflect.Array;
import java.util.Arrays;

/** An array of primitives, which is copied in bulk. */
final class PrimitivesForm extends Form {
  /** As in a descriptor. */
  private final char element;

  private final int width;

  PrimitivesForm(Class<?> type) {
    super(type, true);
    element = type.getName().charAt(1);
    width = 1 << "ZB  CS  IF  JD".indexOf(element) / 4;
  }

  @Override
  void write(Object value, Message out) {
    int length = Array.getLength(value);
    out.putInt(length);
    switch (element) {
      case 'B' -> {
        int at = out.extend(length);
        System.arraycopy(value, 0, out.bytes, at, length);
      }
      case 'C' -> out.roomFor(length, width).asCharBuffer().put((char[]) value);
      case 'S' -> out.roomFor(length, width).asShortBuffer().put((short[]) value);
      case 'I' -> out.roomFor(length, width).asIntBuffer().put((int[]) value);
      case 'F' -> out.roomFor(length, width).asFloatBuffer().put((float[]) value);
      case 'J' -> out.roomFor(length, width).asLongBuffer().put((long[]) value);
      case 'D' -> out.roomFor(length, width).asDoubleBuffer().put((double[]) value);
      default -> {
        for (boolean each : (boolean[]) value) {
          out.putBoolean(each);
        }
      }
    }
  }

  @Override
  Object read(Message in) {
    int length = in.getCount(width);
    if (element == 'B') {
      return Arrays.copyOfRange(in.bytes, in.consume(length), in.position);
    }
    Object array = Array.newInstance(type.getComponentType(), length);
    switch (element) {
      case 'C' -> in.next(length, width).asCharBuffer().get((char[]) array);
      case 'S' -> in.next(length, width).asShortBuffer().get((short[]) array);
      case 'I' -> in.next(length, width).asIntBuffer().get((int[]) array);
      case 'F' -> in.next(length, width).asFloatBuffer().get((float[]) array);
      case 'J' -> in.next(length, width).asLongBuffer().get((long[]) array);
      case 'D' -> in.next(length, width).asDoubleBuffer().get((double[]) array);
      default -> {
        for (int i = 0; i < length; i++) {
          ((boolean[]) array)[i] = in.getBoolean();
        }
      }
    }
    return array;
  }
}
