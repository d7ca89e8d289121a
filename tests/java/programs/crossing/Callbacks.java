package crossing;

import static crossing.Main.show;

import dev.cleave.Declassify;
import dev.cleave.Trusted;
import dev.cleave.Untrusted;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Calls from an enclave to the host. */
final class Callbacks {
  private Callbacks() {}

  @Untrusted
  static class Clerk {
    private static int hired;
    private final String name;
    private Vault witnessed;

    @Declassify
    Clerk(String name) {
      this.name = name;
      hired++;
    }

    static int hired() {
      return hired;
    }

    @Declassify
    String greet(String whom) {
      return name + " greets " + whom + " on " + Thread.currentThread().getName();
    }

    void witness(Vault vault) {
      witnessed = vault;
    }

    @Declassify
    int bounce(Vault vault, int left) {
      return left == 0 ? 0 : 1 + vault.bounce(this, left - 1);
    }

    @Declassify
    long forward(long amount) {
      return new Calls.Elsewhere().add(amount);
    }
  }

  static final class Senior extends Clerk {
    Senior() {
      super("a senior");
    }

    @Override
    String greet(String whom) {
      return super.greet(whom) + ", warmly";
    }
  }

  @Trusted
  static final class Vault {
    private final Clerk first;

    Vault(Clerk clerk) {
      first = clerk;
      clerk.witness(this);
    }

    @Declassify
    String ask(Clerk clerk) {
      return clerk.greet("the vault") + " " + (clerk == first) + " " + (clerk instanceof Senior);
    }

    Clerk hire() {
      return new Clerk("clerk " + Clerk.hired());
    }

    Clerk first() {
      return first;
    }

    @Declassify
    int bounce(Clerk clerk, int left) {
      return left == 0 ? 0 : 1 + clerk.bounce(this, left - 1);
    }

    @Declassify
    static List<String> sorted(List<String> words, Comparator<String> order) {
      return words.stream().sorted(order.reversed()).toList();
    }

    @Declassify
    static List<Integer> lengths(Function<String, List<Integer>> measure) {
      return measure.andThen(List::copyOf).apply("abc");
    }

    @Declassify
    long fromThreads(IntUnaryOperator square) throws Exception {
      ExecutorService pool = Executors.newFixedThreadPool(3);
      List<Future<Long>> results = new ArrayList<>();
      for (int i = 0; i < 50; i++) {
        int number = i;
        results.add(pool.submit(() -> square.applyAsInt(number) + first.forward(number)));
      }
      long total = 0;
      for (Future<Long> result : results) {
        total += result.get();
      }
      pool.shutdown();
      return total + IntStream.range(0, 1000).parallel().map(square).sum();
    }
  }

  static void run() throws Exception {
    Clerk clerk = new Clerk("a clerk");
    Vault vault = new Vault(clerk);
    show("out of its constructor", clerk.witnessed == vault);
    show("callback", vault.ask(clerk));
    show("override", vault.ask(new Senior()));
    show("made inside", vault.ask(vault.hire()));
    show("back", vault.first() == clerk);
    show("nested", vault.bounce(clerk, 600));
    show(
        "comparator",
        Vault.sorted(List.of("a", "ccc", "bb"), Comparator.comparing(String::length)));
    show("function", Vault.lengths(text -> List.of(text.length(), 1)));
    show("enclave's threads", vault.fromThreads(number -> number * vault.bounce(clerk, 3)));
  }
}
