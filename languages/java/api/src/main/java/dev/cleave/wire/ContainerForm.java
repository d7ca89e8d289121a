package dev.cleave.wire;

import java.util.AbstractMap;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/** A collection, map, entry or optional of the JDK's. Its elements cross through their slots. */
public final class ContainerForm extends Form {
  /** Each takes the objects of {@code family} that none before it has taken. */
  private enum Container {
    LINKED_LIST(LinkedList.class, LinkedList.class),
    LIST(ArrayList.class, List.class),
    DEQUE(ArrayDeque.class, ArrayDeque.class),
    HEAP(PriorityQueue.class, PriorityQueue.class),
    SORTED_SET(TreeSet.class, SortedSet.class),
    HASH_SET(HashSet.class, null),
    SET(LinkedHashSet.class, Set.class),
    SORTED_MAP(TreeMap.class, SortedMap.class),
    HASH_MAP(HashMap.class, null),
    CONCURRENT_MAP(ConcurrentHashMap.class, ConcurrentHashMap.class),
    MAP(LinkedHashMap.class, Map.class),
    ENTRY(AbstractMap.SimpleEntry.class, Map.Entry.class),
    OPTIONAL(Optional.class, null);

    final Class<?> type;
    final Class<?> family;

    Container(Class<?> type, Class<?> family) {
      this.type = type;
      this.family = family;
    }
  }

  private final Container container;
  private final Slot[] parts;

  ContainerForm(Class<?> type, Slot[] parts) {
    super(type, true);
    this.container = Container.values()[types().indexOf(type)];
    this.parts = parts;
  }

  /** The classes that such values arrive as, in the order in which they are tried. */
  public static List<Class<?>> types() {
    Class<?>[] types = new Class<?>[Container.values().length];
    for (Container each : Container.values()) {
      types[each.ordinal()] = each.type;
    }
    return List.of(types);
  }

  @Override
  boolean matches(Object value) {
    boolean isOfFamily =
        value.getClass() == type
            || container.family != null && container.family.isInstance(value)
            || container == Container.LIST && isView(value);
    return isOfFamily && !hasOwnEquality(value);
  }

  /** Such as the values of a map. */
  private static boolean isView(Object value) {
    return value instanceof Collection && !(value instanceof Set) && !(value instanceof Queue);
  }

  /** A copy would find other elements, or put them in another order. */
  private static boolean hasOwnEquality(Object value) {
    return value instanceof SortedSet<?> set && set.comparator() != null
        || value instanceof SortedMap<?, ?> map && map.comparator() != null
        || value instanceof PriorityQueue<?> heap && heap.comparator() != null
        || value instanceof IdentityHashMap;
  }

  @Override
  void write(Object value, Message out) {
    if (container == Container.OPTIONAL) {
      parts[0].write(((Optional<?>) value).orElse(null), out);
    } else if (container == Container.ENTRY) {
      writeEntry((Map.Entry<?, ?>) value, out);
    } else {
      // Counted as they go, since a concurrent collection may change meanwhile.
      int countAt = out.extend(Integer.BYTES);
      int count = 0;
      for (Object each : parts.length == 2 ? ((Map<?, ?>) value).entrySet() : (Iterable<?>) value) {
        if (parts.length == 2) {
          writeEntry((Map.Entry<?, ?>) each, out);
        } else {
          parts[0].write(each, out);
        }
        count++;
      }
      out.setInt(countAt, count);
    }
  }

  private void writeEntry(Map.Entry<?, ?> entry, Message out) {
    parts[0].write(entry.getKey(), out);
    parts[1].write(entry.getValue(), out);
  }

  @Override
  Object read(Message in) {
    if (container == Container.OPTIONAL) {
      return Optional.ofNullable(parts[0].read(in));
    }
    if (container == Container.ENTRY) {
      return new AbstractMap.SimpleEntry<>(parts[0].read(in), parts[1].read(in));
    }
    int count = in.getCount(parts.length * Character.BYTES);
    Object copy = newContainer(count);
    in.begin(copy);
    Object[] elements = new Object[count * parts.length];
    for (int i = 0; i < elements.length; i++) {
      elements[i] = parts[i & parts.length - 1].read(in);
    }
    if (!in.graph.hasCycle || copy instanceof List || copy instanceof ArrayDeque) {
      fill(copy, elements);
      return copy;
    }
    // A key may have fields that are yet to be read, and so a hash or order that will change.
    in.graph.repairs.add(() -> fill(copy, elements));
    try {
      fill(copy, elements);
    } catch (NullPointerException _) {
      return copy;
    }
    return copy;
  }

  private Object newContainer(int count) {
    return switch (container) {
      case LINKED_LIST -> new LinkedList<>();
      case DEQUE -> new ArrayDeque<>(count);
      case HEAP -> new PriorityQueue<>();
      case SORTED_SET -> new TreeSet<>();
      case HASH_SET -> new HashSet<>();
      case SET -> new LinkedHashSet<>();
      case SORTED_MAP -> new TreeMap<>();
      case HASH_MAP -> new HashMap<>();
      case CONCURRENT_MAP -> new ConcurrentHashMap<>();
      case MAP -> new LinkedHashMap<>();
      default -> new ArrayList<>(count);
    };
  }

  @SuppressWarnings("unchecked")
  private void fill(Object copy, Object[] elements) {
    if (parts.length == 2) {
      Map<Object, Object> map = (Map<Object, Object>) copy;
      map.clear();
      for (int i = 0; i < elements.length; i += 2) {
        map.put(elements[i], elements[i + 1]);
      }
    } else {
      Collection<Object> collection = (Collection<Object>) copy;
      collection.clear();
      for (Object each : elements) {
        collection.add(each);
      }
    }
  }
}
