package dev.cleave.wire;

/** A place in a signature, field or collection, with the only forms that may cross there. */
public final class Slot {
  private static final int NULL = 0;
  private static final int AGAIN = 1;
  private static final int HOME = 2;
  private static final int FIRST_FORM = 3;

  /** How deep values may lie within each other. */
  private static final int DEEPEST = 1000;

  final Form[] forms;
  private final Class<?> type;

  Slot(Class<?> type, int forms) {
    this.type = type;
    this.forms = new Form[forms];
  }

  boolean takes(Object value, Edge edge) {
    return value == null || isGoingHome(value, edge) || choose(value) >= 0;
  }

  public void write(Object value, Message out) {
    out.hasObjects = true;
    if (value == null) {
      out.putChar((char) NULL);
      return;
    }
    if (isGoingHome(value, out.edge) && type.isInstance(value)) {
      out.putChar((char) HOME);
      out.references.add(value, References.HOME);
      return;
    }
    int choice = choose(value);
    if (choice < 0) {
      // The class of a value in an enclave is itself a secret.
      String what = out.edge.isInside ? "a value" : "a " + value.getClass().getTypeName();
      throw new CannotCrossException(
          what
              + " cannot cross the boundary of enclave \""
              + out.edge.enclave
              + "\" as "
              + type.getTypeName()
              + "; name its class in the signature, or mark it @Neutral");
    }
    Form form = forms[choice];
    if (form.hasIdentity) {
      int number = out.graph.numberOf(value);
      if (number >= 0 && has(out.graph.formOf(number))) {
        out.putChar((char) AGAIN);
        out.putInt(number);
        return;
      }
      out.graph.addWritten(value, form);
    }
    out.putChar((char) (FIRST_FORM + choice));
    descend(out);
    form.write(value, out);
    out.nesting--;
  }

  public Object read(Message in) {
    in.hasObjects = true;
    int tag = in.getChar();
    if (tag < FIRST_FORM) {
      return tag == NULL ? null : tag == AGAIN ? readAgain(in) : readHome(in);
    }
    in.edge.require(tag - FIRST_FORM < forms.length);
    Form form = forms[tag - FIRST_FORM];
    descend(in);
    int number = form.hasIdentity ? in.graph.add(form) : -1;
    Object value = form.read(in);
    if (number >= 0) {
      in.graph.complete(number, value);
    }
    if (--in.nesting == 0 && in.graph.hasCycle) {
      in.graph.repairs.forEach(Runnable::run);
      in.graph.repairs.clear();
      in.graph.hasCycle = false;
    }
    return value;
  }

  int choose(Object value) {
    for (int i = 0; i < forms.length; i++) {
      if (forms[i].matches(value)) {
        return i;
      }
    }
    return -1;
  }

  boolean has(Form form) {
    for (Form each : forms) {
      if (each == form) {
        return true;
      }
    }
    return false;
  }

  private Object readAgain(Message in) {
    int number = in.getInt();
    in.edge.require(has(in.graph.formOf(number)));
    Object value = in.graph.again(number);
    if (value == null) {
      throw new CannotCrossException(
          "a cycle cannot begin at a record or an Optional; send an object of a class in it");
    }
    return value;
  }

  private Object readHome(Message in) {
    Object value = in.references.next(References.HOME);
    in.edge.require(type.isInstance(value));
    return value;
  }

  private static boolean isGoingHome(Object value, Edge edge) {
    return value instanceof Remote proxy && proxy.cleaveImport().edge == edge;
  }

  private static void descend(Message message) {
    if (++message.nesting > DEEPEST) {
      throw new CannotCrossException(
          "values lie more than " + DEEPEST + " deep within each other; use a list or an array");
    }
  }
}
