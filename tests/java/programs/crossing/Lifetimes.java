package crossing;

import static crossing.Main.failureOf;
import static crossing.Main.show;

import dev.cleave.Declassify;
import dev.cleave.Trusted;
import dev.cleave.Untrusted;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** Collection on both sides, and many objects and threads. */
final class Lifetimes {
  private static final int MIB = 1 << 20;

  private Lifetimes() {}

  @Trusted
  static final class Cell {
    private final long number;
    private final byte[] ballast;

    Cell(long number, int bytes) {
      this.number = number;
      this.ballast = new byte[bytes];
    }

    @Declassify
    long number() {
      return number + ballast.length;
    }

    Cell self() {
      return this;
    }

    Cell next() {
      return new Cell(number + 1, 0);
    }

    @Declassify
    long descend(Helper helper, int left) {
      Cell fresh = new Cell(number + 1, 4096);
      Helper made = new Helper(number, 0);
      long below = left == 0 ? 0 : helper.descend(fresh, made, left - 1);
      return helper.self() == helper ? below + number + made.number() : -1;
    }

    @Declassify
    static long dropHelpers(int count) {
      return IntStream.range(0, count).mapToLong(i -> new Helper(i, MIB).number()).sum();
    }

    static void collect() {
      System.gc();
    }
  }

  @Untrusted
  static final class Helper {
    private final long number;
    private final byte[] ballast;

    @Declassify
    Helper(long number, int bytes) {
      this.number = number;
      this.ballast = new byte[bytes];
    }

    long number() {
      return number + ballast.length;
    }

    Helper self() {
      return this;
    }

    @Declassify
    long descend(Cell cell, Helper made, int left) {
      return cell.self() == cell ? cell.descend(made, left) + cell.next().number() : -1;
    }
  }

  static void dropLargeObjects(int count) {
    long total = 0;
    for (int i = 0; i < count; i++) {
      total += new Cell(i, MIB).number();
    }
    show("total", total);
  }

  static void dropHostObjects() {
    show("total", Cell.dropHelpers(2000));
  }

  /** The control of the above: objects that are kept do not fit. */
  static void fillHeap() {
    List<Cell> kept = new ArrayList<>();
    show(
        "failure",
        failureOf(() -> IntStream.range(0, 200).forEach(i -> kept.add(new Cell(i, MIB)))));
    show("kept", kept.size());
    int most = kept.size();
    kept.clear();
    show("then one large", new Cell(0, most / 2 * MIB).number() > 0);
  }

  static void keepManyProxies(int count) {
    Cell[] cells = new Cell[count];
    for (int i = 0; i < count; i++) {
      new Cell(-1, 0).number();
      cells[i] = i % 2 == 0 ? new Cell(i, 0) : cells[i - 1].next();
    }
    Set<Cell> distinct = Collections.newSetFromMap(new IdentityHashMap<>());
    Collections.addAll(distinct, cells);
    show("distinct", distinct.size());
    show(
        "right",
        IntStream.range(0, count)
            .filter(i -> cells[i].number() == i && cells[i].self() == cells[i])
            .count());
  }

  static void callBackUnderCollection(int rounds) throws Exception {
    AtomicBoolean isDone = new AtomicBoolean();
    Thread collector =
        new Thread(() -> {
          while (!isDone.get()) {
            System.gc();
            Cell.collect();
            LockSupport.parkNanos(2_000_000);
          }
        });
    collector.start();
    ExecutorService pool = Executors.newFixedThreadPool(8);
    inParallel(pool, 8, rounds);
    isDone.set(true);
    collector.join();
  }

  static void callFromVirtualThreads() throws Exception {
    inParallel(Executors.newVirtualThreadPerTaskExecutor(), 200, 5);
  }

  private static void inParallel(ExecutorService pool, int tasks, int rounds) throws Exception {
    Helper shared = new Helper(0, 0);
    List<Callable<Long>> all = new ArrayList<>();
    for (int task = 0; task < tasks; task++) {
      long first = task * 1_000_000L;
      all.add(() -> {
        long hash = 0;
        for (int round = 0; round < rounds; round++) {
          hash = hash * 31 + new Cell(first + round, 0).descend(shared, 1 + round % 5);
          Thread.yield();
        }
        return hash;
      });
    }
    for (Future<Long> result : pool.invokeAll(all)) {
      show("hash", result.get());
    }
    pool.shutdown();
  }

  /** More than a small heap has room for, if each left its window behind. */
  static void endManyThreads() throws InterruptedException {
    long[] total = {0};
    for (int i = 0; i < 3000; i++) {
      Cell cell = new Cell(i, 0);
      Thread thread = new Thread(() -> total[0] += cell.number());
      thread.start();
      thread.join();
    }
    show("total", total[0]);
  }
}
