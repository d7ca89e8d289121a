package dev.cleave.wire;

/** A constant becomes the receiver's own. */
final class EnumForm extends Form {
  private final int number;

  /** Found at first use, since that initialises the class. */
  private volatile Object[] constants;

  EnumForm(int number, Class<?> type) {
    super(type, false);
    this.number = number;
  }

  @Override
  boolean matches(Object value) {
    return type.isInstance(value);
  }

  @Override
  void write(Object value, Message out) {
    // Not its ordinal: the two sides may have different versions of the JDK.
    out.putText(((Enum<?>) value).name());
  }

  @Override
  Object read(Message in) {
    if (constants == null) {
      constants = (Object[]) in.edge.read(number, in, null);
    }
    String name = in.getText();
    for (Object constant : constants) {
      if (((Enum<?>) constant).name().equals(name)) {
        return constant;
      }
    }
    throw new CannotCrossException("the other side lacks a constant of " + type.getName());
  }
}
