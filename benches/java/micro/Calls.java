package bench;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.util.ArrayList;
import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** Crossings of the boundary. Each adds to a total inside, which the host works out too. */
@State(Scope.Thread)
public class Calls {
  private static final int ITEMS = 1_000;
  private static final String TEXT = "0123456789abcdef".repeat(4);
  private static final byte[] KIB = endingInOne(1 << 10);
  private static final byte[] MIB = endingInOne(1 << 20);

  private final List<Item> items = new ArrayList<>();
  private final Source source = new Source();
  private Counter counter;
  private long expectedTotal;
  private long expectedTokens;
  private long amount = 1;

  @Setup
  public void setUp() {
    counter = new Counter();
    expectedTokens = Token.made();
    for (int i = 0; i < ITEMS; i++) {
      items.add(new Item(i, "item-" + i, 1));
    }
  }

  @TearDown
  public void check() {
    if (counter.add(0) != expectedTotal || Token.made() != expectedTokens) {
      throw new IllegalStateException("a call was lost, or its argument was changed");
    }
  }

  /** As in programs/calls.c, each argument depends on the last reply. */
  @Benchmark
  public void call() {
    expectedTotal += amount;
    amount = counter.add(amount) % 8 + 1;
  }

  @Benchmark
  public Token create() {
    return new Token(++expectedTokens);
  }

  @Benchmark
  public long callback() {
    expectedTotal++;
    return counter.addFrom(source);
  }

  @Benchmark
  public long string() {
    expectedTotal += 'f';
    return counter.addLastCharacter(TEXT);
  }

  @Benchmark
  public long kibibyte() {
    expectedTotal++;
    return counter.addLastByte(KIB);
  }

  @Benchmark
  public long mebibyte() {
    expectedTotal++;
    return counter.addLastByte(MIB);
  }

  @Benchmark
  public long records() {
    expectedTotal += ITEMS;
    return counter.addQuantities(items);
  }

  /** The baseline of {@link #records}, on the plain JVM: it too encodes and decodes once. */
  @Benchmark
  @SuppressWarnings("unchecked")
  public long serialized() throws IOException, ClassNotFoundException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (var output = new ObjectOutputStream(bytes)) {
      output.writeObject(items);
    }
    try (var input = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray()))) {
      expectedTotal += ITEMS;
      return counter.addQuantities((List<Item>) input.readObject());
    }
  }

  private static byte[] endingInOne(int length) {
    byte[] bytes = new byte[length];
    bytes[length - 1] = 1;
    return bytes;
  }
}
