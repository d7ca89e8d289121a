package crossing;

import static crossing.Main.failureOf;
import static crossing.Main.show;

import dev.cleave.Declassify;
import dev.cleave.Neutral;
import dev.cleave.Trusted;
import java.io.File;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.SequencedMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;

/** What is copied. */
final class Values {
  private Values() {}

  enum Suit {
    HEARTS,
    SPADES {
      @Override
      public String toString() {
        return "the spades";
      }
    }
  }

  sealed interface Term permits Literal, Sum, Constant {}

  enum Constant implements Term {
    ZERO,
    ONE
  }

  record Literal(long value) implements Term {
    Literal {
      if (value == Long.MIN_VALUE) {
        throw new IllegalArgumentException();
      }
    }
  }

  record Sum(Term left, Term right) implements Term {}

  record Pair<A, B>(A first, B second) {}

  @Neutral
  record Tag(String text) {}

  record Unnamed() {}

  static class Named {
    final String name;

    Named(String name) {
      this.name = name;
    }
  }

  /** Its hash depends on a field that is read after the set which holds it. */
  static final class Node extends Named {
    final Set<Node> friends = new HashSet<>();
    final List<Node> path = new ArrayList<>();
    private final Object lock = new Object();
    private final String key;
    Node next;

    Node(String name) {
      super(name);
      key = name;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Node node && node.key.equals(key);
    }

    @Override
    public int hashCode() {
      synchronized (lock) {
        return key.hashCode();
      }
    }
  }

  @Trusted
  static final class Mirror {
    private Mirror() {}

    @Declassify
    static Object any(Object value) {
      return value;
    }

    @Declassify
    static Map<Suit, List<Pair<DayOfWeek, int[][]>>> nested(
        Map<Suit, List<Pair<DayOfWeek, int[][]>>> value) {
      return value;
    }

    @Declassify
    static Term doubled(Term term) {
      return new Sum(term, term);
    }

    @Declassify
    static long evaluate(Term term) {
      return switch (term) {
        case Constant.ZERO -> 0;
        case Constant.ONE -> 1;
        case Literal(long value) when value < 0 -> -value;
        case Literal(long value) -> value;
        case Sum(Term left, Term right) -> evaluate(left) + evaluate(right);
      };
    }

    @Declassify
    static String kind(Object value) {
      return switch (value) {
        case null -> "nothing";
        case DayOfWeek.SUNDAY -> "rest";
        case DayOfWeek _ -> "work";
        case Integer _, Long _ -> "number";
        default -> "other";
      };
    }

    @Declassify
    static SequencedMap<String, Integer> backwards(SequencedMap<String, Integer> map) {
      return map.reversed();
    }

    static void readPastEnd() {
      ByteBuffer.allocate(0).get();
    }

    @Declassify
    static Node[] nodes(Node[] nodes) {
      return nodes;
    }

    @Declassify
    static boolean knows(Node one, Node other) {
      return one.friends.contains(other) && other.friends.contains(one);
    }

    @Declassify
    static long[] reversed(long[] numbers) {
      long[] result = new long[numbers.length];
      Arrays.setAll(result, index -> numbers[numbers.length - 1 - index]);
      return result;
    }

    @Declassify
    static int size(List<String> words) {
      return words.size();
    }

    @Declassify
    static Object secretClass() {
      return new StringBuilder("hunter2");
    }
  }

  private static String text(Object value) {
    return Arrays.deepToString(new Object[] {value});
  }

  static void run() {
    Object[] samples = {
      null,
      "",
      "café",
      "日本\ud83d\ude00",
      1,
      2L,
      3.5f,
      Double.NaN,
      'x',
      (byte) 4,
      (short) 5,
      true,
      new BigInteger("-" + "9".repeat(40)),
      new BigDecimal("1.500"),
      new UUID(1, -2),
      Instant.ofEpochSecond(-5, 6),
      Duration.ofMillis(-1),
      LocalDateTime.of(2000, 2, 29, 1, 2, 3, 4),
      new File("a/b"),
      Path.of("/c/é"),
      new byte[] {1, -1},
      new char[] {'a'},
      new short[] {-2},
      new int[0],
      new float[] {1.5f},
      new double[] {-0.0},
      new boolean[] {true, false},
      new String[] {"a", null},
      new Object[] {1, List.of("b")},
      Optional.empty(),
      Optional.of("c"),
      Map.entry(1, "d"),
      new LinkedList<>(List.of(3, 1)),
      new ArrayDeque<>(List.of(3, 1)),
      new PriorityQueue<>(List.of(3, 1)),
      new TreeSet<>(List.of("z", "y")),
      Set.of(7),
      new TreeMap<>(Map.of(2, "b", 1, "a")),
      Map.of("k", "v").values().stream().toList(),
      new Tag("marked"),
      Suit.SPADES
    };
    for (Object sample : samples) {
      show("any", text(Mirror.any(sample)));
    }
    show("lone surrogate", "a\ud800".equals(Mirror.any("a\ud800")));
    show(
        "classes",
        Mirror.any(new TreeMap<>()).getClass() + " " + Mirror.any(new String[0]).getClass());
    Map<Suit, List<Pair<DayOfWeek, int[][]>>> map = new LinkedHashMap<>();
    int[] row = {1, 2};
    map.put(Suit.SPADES, List.of(new Pair<>(DayOfWeek.FRIDAY, new int[][] {row, row, null})));
    map.put(Suit.HEARTS, null);
    map = Mirror.nested(map);
    int[][] rows = map.get(Suit.SPADES).getFirst().second();
    show("nested", map.keySet() + " " + text(rows) + " " + (rows[0] == rows[1]));
    Sum sum = (Sum) Mirror.doubled(new Sum(new Literal(1), new Literal(2)));
    show("sealed", sum + " " + (sum.left() == sum.right()));

    Node one = new Node("one");
    Node other = new Node("other");
    one.friends.add(other);
    other.friends.add(one);
    one.next = one;
    Node[] back = Mirror.nodes(new Node[] {one, other});
    show("cycles", (back[0].next == back[0]) + " " + Mirror.knows(one, other));
    for (int count : new int[] {2044, 2045, 2046, 6000, 8192, 40_000, 1 << 20}) {
      long[] numbers = new Random(count).longs(count).toArray();
      show("large", Arrays.hashCode(Mirror.reversed(numbers)));
    }
  }

  static void runPatterns() {
    Term constants = new Sum(Constant.ONE, Constant.ZERO);
    show(
        "records",
        Mirror.evaluate(new Sum(new Sum(new Literal(-20), new Literal(300)), constants)));
    for (Object each :
        Arrays.asList(null, DayOfWeek.SUNDAY, DayOfWeek.MONDAY, 1, 2L, Suit.HEARTS)) {
      show("kind", Mirror.kind(each));
    }
    SequencedMap<String, Integer> map = new LinkedHashMap<>(Map.of("middle", 2));
    map.putFirst("first", 1);
    map.putLast("last", 3);
    show("sequenced", Mirror.backwards(map));
    // Nothing but this label names the class of the exception.
    show(
        "exception",
        switch (failureOf(Mirror::readPastEnd)) {
          case BufferUnderflowException _ -> "kept its class";
          case Throwable other -> other.getClass();
        });
  }

  /** Prints each graph as it comes back, with its objects numbered as they are met. */
  static void runRandomGraphs() {
    for (int seed = 0; seed < 300; seed++) {
      Random random = new Random(seed);
      Node[] nodes = new Node[1 + random.nextInt(30)];
      Arrays.setAll(nodes, index -> new Node(Character.toString(random.nextInt(0x11000)) + index));
      for (int edges = random.nextInt(4 * nodes.length); edges > 0; edges--) {
        Node from = nodes[random.nextInt(nodes.length)];
        Node to = nodes[random.nextInt(nodes.length)];
        switch (random.nextInt(3)) {
          case 0 -> from.next = to;
          case 1 -> from.path.add(to);
          default -> from.friends.add(to);
        }
      }
      Node[] back = Mirror.nodes(nodes);
      Map<Node, Integer> numbers = new IdentityHashMap<>();
      Arrays.stream(back).forEach(node -> numbers.put(node, numbers.size()));
      for (Node node : back) {
        List<Integer> friends =
            Arrays.stream(back).filter(node.friends::contains).map(numbers::get).toList();
        List<Integer> path = node.path.stream().map(numbers::get).toList();
        show("" + node.name.hashCode(), numbers.get(node.next) + " " + path + " " + friends);
      }
    }
  }

  @SuppressWarnings("unchecked")
  static void runRefused() {
    show("unnamed", failureOf(() -> Mirror.any(new Unnamed())));
    show("polluted", failureOf(() -> Mirror.size((List<String>) (List<?>) List.of(1))));
    show("comparator", failureOf(() -> Mirror.any(new TreeSet<>(String.CASE_INSENSITIVE_ORDER))));
    show("inside", failureOf(Mirror::secretClass));
    Node head = new Node("head");
    for (int i = 0; i < 5000; i++) {
      Node node = new Node("n");
      node.next = head.next;
      head.next = node;
    }
    show("deep", failureOf(() -> Mirror.nodes(new Node[] {head})));
    show("afterwards", Mirror.size(List.of("a", "b")));
  }
}
