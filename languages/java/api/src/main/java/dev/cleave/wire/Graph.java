package dev.cleave.wire;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;

/** The objects that one message has copied so far, so that each is copied once. */
final class Graph {
  /** Up to this many are found by looking at each, which needs no hash. */
  private static final int FEW = 8;

  private static final int MOST_KEPT = 4096;

  private Object[] objects = new Object[FEW];
  private Form[] forms = new Form[FEW];
  private boolean[] isComplete = new boolean[FEW];
  private int count;
  private IdentityHashMap<Object, Integer> numbers;

  /** Whether an object has been read that leads back to one which was not complete. */
  boolean hasCycle;

  /** What to do again once all are complete. */
  final List<Runnable> repairs = new ArrayList<>(0);

  /** The latest number of an object that is being written, or -1. */
  int numberOf(Object object) {
    if (numbers != null) {
      return numbers.getOrDefault(object, -1);
    }
    int number = count - 1;
    while (number >= 0 && objects[number] != object) {
      number--;
    }
    return number;
  }

  void addWritten(Object object, Form form) {
    int number = add(form);
    objects[number] = object;
    if (number == FEW) {
      numbers = new IdentityHashMap<>();
      for (int i = 0; i < FEW; i++) {
        numbers.put(objects[i], i);
      }
    }
    if (numbers != null) {
      numbers.put(object, number);
    }
  }

  /** Gives a number to the object that is about to be read. */
  int add(Form form) {
    if (count == objects.length) {
      objects = Arrays.copyOf(objects, 2 * count);
      forms = Arrays.copyOf(forms, 2 * count);
      isComplete = Arrays.copyOf(isComplete, 2 * count);
    }
    forms[count] = form;
    isComplete[count] = false;
    return count++;
  }

  /** The last that was added exists, though its parts have yet to be read. */
  void begin(Object object) {
    objects[count - 1] = object;
  }

  void complete(int number, Object object) {
    objects[number] = object;
    isComplete[number] = true;
  }

  /** Null if there is no such object. */
  Form formOf(int number) {
    return 0 <= number && number < count ? forms[number] : null;
  }

  /** Null if it is one that cannot exist before its parts. */
  Object again(int number) {
    hasCycle |= !isComplete[number];
    return objects[number];
  }

  void clear() {
    if (count > MOST_KEPT) {
      objects = new Object[FEW];
      forms = new Form[FEW];
      isComplete = new boolean[FEW];
    } else if (count > 0) {
      Arrays.fill(objects, 0, count, null);
    } else {
      return;
    }
    count = 0;
    numbers = null;
    hasCycle = false;
    repairs.clear();
  }
}
