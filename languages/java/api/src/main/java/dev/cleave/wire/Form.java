package dev.cleave.wire;

/** One way in which values of one class cross. */
public abstract class Form {
  /** What generated code can ask for. */
  public enum Kind {
    VALUE,
    PRIMITIVES,
    ARRAY,
    CONTAINER,
    ENUM,
    /** A record, or a plain class. */
    FIELDS,
    /** An exception of the host's. Its parts are its cause, and then its fields. */
    HOSTS_FAILURE,
    /** The same, for a class of an enclave's that is marked public. */
    PUBLIC_FAILURE,
    /** One of which only the class crosses. */
    HIDDEN_FAILURE,
    /** An object of a trusted or untrusted class. */
    OBJECT,
    /** Any other object, of which the receiver sees one interface. */
    INTERFACE;

    Form newForm(int number, Class<?> type, Slot[] parts) {
      return switch (this) {
        case VALUE -> new ValueForm(type);
        case PRIMITIVES -> new PrimitivesForm(type);
        case ARRAY -> new ArrayForm(number, type, parts[0]);
        case CONTAINER -> new ContainerForm(type, parts);
        case ENUM -> new EnumForm(number, type);
        case FIELDS -> new FieldsForm(number, type, parts);
        case HOSTS_FAILURE -> new FailureForm(number, type, parts, false);
        case PUBLIC_FAILURE -> new FailureForm(number, type, parts, true);
        case HIDDEN_FAILURE -> new FailureForm(number, type, null, false);
        case OBJECT, INTERFACE -> new ReferenceForm(number, type, this == INTERFACE);
      };
    }
  }

  final Class<?> type;

  /** Whether a value that is in one message twice must arrive as one. */
  final boolean hasIdentity;

  Form(Class<?> type, boolean hasIdentity) {
    this.type = type;
    this.hasIdentity = hasIdentity;
  }

  boolean matches(Object value) {
    return value.getClass() == type;
  }

  abstract void write(Object value, Message out);

  abstract Object read(Message in);
}
