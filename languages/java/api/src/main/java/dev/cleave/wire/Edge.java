package dev.cleave.wire;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/**
 * One side of the boundary of one enclave. The build generates a subclass for each side. Methods,
 * forms and slots have the same numbers on both.
 */
public abstract class Edge {
  protected final String enclave;
  final boolean isInside;
  final Exports exports = new Exports(this);
  final Imports imports = new Imports(this);
  final Form[] forms;
  final Slot[] slots;

  /** For each method, the slot of what it can throw. */
  private final String failures;

  private final List<String> alternatives = new ArrayList<>();
  private int formCount;

  /** The next collection clears it. */
  private volatile WeakReference<Object> sentinel = new WeakReference<>(new Object());

  @SuppressWarnings("this-escape") // The tables only keep the reference.
  protected Edge(String enclave, boolean isInside, int forms, int slots, String failures) {
    this.enclave = enclave;
    this.isInside = isInside;
    this.forms = new Form[forms];
    this.slots = new Slot[slots];
    this.failures = failures;
  }

  /** The calling thread's. */
  protected abstract Line line();

  /** Ends the program. The other side has broken the protocol, unless there is a cause. */
  protected abstract Error fail(Throwable cause);

  /** Reads the arguments of a method of this side's, runs it, and writes its result. */
  protected abstract void serve(int method, Message message) throws Throwable;

  /** Makes a value of a form that only generated code can. */
  protected abstract Object read(int form, Message in, Slot[] fields);

  /** Writes the fields of such a value. */
  protected abstract void write(int form, Object value, Message out, Slot[] fields);

  protected abstract Object newProxy(int form, Arrival arrival);

  /** This side is sending objects. It may want to {@link Line#collectOtherSide} now. */
  protected void checkPressure(Line line) {}

  /** Adds the next slot. Each character of {@code forms} is the number of one that it takes. */
  protected final void slot(Class<?> type, String forms) {
    slots[alternatives.size()] = new Slot(type, forms.length());
    alternatives.add(forms);
  }

  /** Adds the next form, once all slots are there. Each character of {@code parts} is a slot. */
  protected final void form(Form.Kind kind, Class<?> type, String parts) {
    Slot[] inner = new Slot[parts.length()];
    for (int i = 0; i < inner.length; i++) {
      inner[i] = slots[parts.charAt(i)];
    }
    forms[formCount] = kind.newForm(formCount, type, inner);
    formCount++;
  }

  /** Follows the last form. */
  protected final void link() {
    for (int slot = 0; slot < slots.length; slot++) {
      for (int i = 0; i < slots[slot].forms.length; i++) {
        slots[slot].forms[i] = forms[alternatives.get(slot).charAt(i)];
      }
    }
  }

  /** Begins a call of a static method of the other side's. */
  public final Message request(int method) {
    return line().begin(Message.CALL, method);
  }

  /** Begins a call of a proxy's method or constructor. */
  public final Message request(int method, Remote target) {
    Message message = request(method);
    message.aimAt(target);
    return message;
  }

  /** A handle for a proxy whose constructor is about to be called. */
  public final Arrival reserve(int form) {
    long handle = imports.takeReserved();
    while (handle == 0) {
      Message message = line().begin(Message.RESERVE, runtimeMethod());
      message.call();
      imports.addReserved(message);
      message.end();
      handle = imports.takeReserved();
    }
    return new Arrival(imports, handle, form);
  }

  /** Whether the value itself can cross in that slot, whatever is in it. */
  public final boolean takes(Object value, int slot) {
    return slots[slot].takes(value, this);
  }

  /** Whether this side has collected its garbage since this last said so. */
  final boolean hasCollected() {
    boolean hasCollected = sentinel.refersTo(null);
    if (hasCollected) {
      renewSentinel();
    }
    return hasCollected;
  }

  /** One that a busy collector has taken for old would not be cleared for long. */
  final void renewSentinel() {
    sentinel = new WeakReference<>(new Object());
  }

  /** The method of the runtime's own requests: 0 for those that come in, and 1 for the others. */
  final int runtimeMethod() {
    return isInside ? 1 : 0;
  }

  final Slot failuresOf(int method) {
    require(method < failures.length());
    return slots[failures.charAt(method)];
  }

  protected final void require(boolean holds) {
    if (!holds) {
      throw fail(null);
    }
  }
}
