package dev.cleave.wire;

/** The object stays where it is, and the receiver gets a proxy. */
final class ReferenceForm extends Form {
  private final int number;
  private final boolean isInterface;

  ReferenceForm(int number, Class<?> type, boolean isInterface) {
    super(type, false);
    this.number = number;
    this.isInterface = isInterface;
  }

  int face() {
    return isInterface ? number : Export.OWN_CLASS;
  }

  @Override
  boolean matches(Object value) {
    return type.isInstance(value);
  }

  @Override
  void write(Object value, Message out) {
    out.line.hasExported = true;
    out.references.add(value, number);
  }

  @Override
  Object read(Message in) {
    return in.references.next(number);
  }
}
