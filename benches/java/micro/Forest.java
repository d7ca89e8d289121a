package bench;

import dev.cleave.Declassify;
import dev.cleave.Trusted;
import java.util.Random;

/** Work for the collector: a million live nodes, in trees that are replaced at random. */
@Trusted
public final class Forest {
  private static final int TREES = 8_192;
  private static final int DEPTH = 7;
  private static final int SHORT_LIVED = 3;

  private final Node[] trees = new Node[TREES];
  private final Random random = new Random(1);

  public Forest() {
    for (int i = 0; i < TREES; i++) {
      trees[i] = Node.grow(DEPTH, i);
    }
  }

  /** Each round grows one tree that lives long, and three that die at once. */
  @Declassify
  public long replant(int rounds) {
    long checksum = 0;
    for (int round = 0; round < rounds; round++) {
      int place = random.nextInt(TREES);
      for (int i = 0; i <= SHORT_LIVED; i++) {
        checksum += trees[place].sum();
        trees[place] = Node.grow(DEPTH, round + i);
      }
    }
    return checksum;
  }

  private record Node(Node left, Node right, int value) {
    static Node grow(int depth, int value) {
      return depth == 0
          ? null
          : new Node(grow(depth - 1, value + 1), grow(depth - 1, value + 2), value);
    }

    long sum() {
      return left == null ? value : value + left.sum() + right.sum();
    }
  }
}
