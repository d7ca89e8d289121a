package dev.cleave.wire;

import java.util.Arrays;

/**
 * The objects that one message passes by reference. Their handles follow its values, and are all
 * counted at once. So a message that fails halfway, on either side, leaves the counts right.
 */
final class References {
  /** In place of a form: the object is the receiver's own. */
  static final int HOME = -1;

  static final int BYTES_EACH = Long.BYTES + Integer.BYTES;

  private static final int FEW = 4;
  private static final int MOST_KEPT = 4096;

  private final Edge edge;
  private Object[] objects = new Object[FEW];
  private int[] forms = new int[FEW];
  private int position;
  int count;

  References(Edge edge) {
    this.edge = edge;
  }

  void add(Object object, int form) {
    if (count == objects.length) {
      objects = Arrays.copyOf(objects, 2 * count);
      forms = Arrays.copyOf(forms, 2 * count);
    }
    objects[count] = object;
    forms[count++] = form;
  }

  Object next(int form) {
    edge.require(position < count && forms[position] == form);
    return objects[position++];
  }

  /** The objects stay here, so that no proxy among them dies before its handle has arrived. */
  void writeHandles(Message out) {
    for (int i = 0; i < count; i++) {
      out.putLong(
          forms[i] == HOME
              ? ((Remote) objects[i]).cleaveImport().handle
              : edge.exports.depart(objects[i], ((ReferenceForm) edge.forms[forms[i]]).face()));
      out.putInt(forms[i]);
    }
  }

  void readHandles(Message in, int handles) {
    for (int i = 0; i < handles; i++) {
      long handle = in.getLong();
      int form = in.getInt();
      if (form == HOME) {
        add(edge.exports.objectOf(edge.exports.find(handle)), form);
      } else {
        Object proxy = edge.imports.arrive(handle, form);
        // A known handle keeps its first form, whatever the message says.
        add(proxy, ((Remote) proxy).cleaveImport().form);
      }
    }
  }

  void clear() {
    if (count > MOST_KEPT) {
      objects = new Object[FEW];
      forms = new int[FEW];
    } else if (count > 0) {
      Arrays.fill(objects, 0, count, null);
    }
    position = 0;
    count = 0;
  }
}
