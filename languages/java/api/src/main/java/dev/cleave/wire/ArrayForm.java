package dev.cleave.wire;

/** An array of objects. It arrives with the type that its signature has. */
final class ArrayForm extends Form {
  private final int number;
  private final Slot element;

  ArrayForm(int number, Class<?> type, Slot element) {
    super(type, true);
    this.number = number;
    this.element = element;
  }

  @Override
  boolean matches(Object value) {
    return type.isInstance(value);
  }

  @Override
  void write(Object value, Message out) {
    Object[] array = (Object[]) value;
    out.putInt(array.length);
    for (Object each : array) {
      element.write(each, out);
    }
  }

  @Override
  Object read(Message in) {
    Object[] array = (Object[]) in.edge.read(number, in, null);
    in.begin(array);
    for (int i = 0; i < array.length; i++) {
      array[i] = element.read(in);
    }
    return array;
  }
}
