package dev.cleave.wire;

/** A record or plain class, which the build has given methods that copy its fields. */
final class FieldsForm extends Form {
  private final int number;
  private final Slot[] fields;

  FieldsForm(int number, Class<?> type, Slot[] fields) {
    super(type, true);
    this.number = number;
    this.fields = fields;
  }

  @Override
  void write(Object value, Message out) {
    out.edge.write(number, value, out, fields);
  }

  @Override
  Object read(Message in) {
    return in.edge.read(number, in, fields);
  }
}
