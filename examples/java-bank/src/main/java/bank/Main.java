package bank;

import java.io.IOException;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** A day at the bank. All amounts are in cents. */
public final class Main {
  private static final List<String> NAMES = List.of("Ada", "Bao", "Chidi", "Dana");
  private static final long OPENING_BALANCE = 1_000_000;
  private static final int TELLERS = 4;
  // So few and so small that no order of them overdraws, which makes the balances repeatable.
  private static final int TRANSFERS_EACH = 2_000;
  private static final int LARGEST_TRANSFER = 100;

  private Main() {}

  public static void main(String[] arguments) throws Exception {
    boolean waits = arguments.length == 2 && arguments[1].equals("--wait");
    if (arguments.length != 1 && !waits) {
      System.err.println("usage: java -jar bank.jar SEED [--wait]");
      System.exit(2);
    }
    Registry registry = new Registry(Long.parseLong(arguments[0]));
    List<Account> accounts = new ArrayList<>();
    for (String name : NAMES) {
      accounts.add(registry.open(new Person(name), OPENING_BALANCE));
    }
    Account ada = accounts.getFirst();
    System.out.println("Ada's account is found again: " + (registry.find("Ada") == ada));

    for (long cents : new long[] {25_000, 2 * OPENING_BALANCE, -1}) {
      pay(registry, ada, accounts.get(1), cents);
    }
    runTellers(registry, accounts);

    registry.sendStatements(new StatementPrinter());
    registry.audit(
        OPENING_BALANCE + 10_000,
        (account, cents) -> System.out.println("Audit: " + account.holder().name() + ", " + cents));
    System.out.println("Total: " + accounts.stream().mapToLong(it -> it.balance()).sum());
    System.out.println("Ada's confirmation code: " + ada.confirmationCode());
    if (waits) {
      waitWith(registry);
    }
  }

  private static void pay(Registry registry, Account from, Account to, long cents) {
    try {
      registry.transfer(from, to, cents);
    } catch (InsufficientFundsException refusal) {
      System.out.println("Refused: " + refusal.getMessage());
    } catch (IllegalArgumentException refusal) {
      // This class is not @Public, so its message stays in the enclave.
      System.out.println("Refused: " + refusal.getClass().getSimpleName());
    }
  }

  private static void runTellers(Registry registry, List<Account> accounts)
      throws InterruptedException, ExecutionException {
    List<Callable<Void>> tellers = new ArrayList<>();
    for (int teller = 0; teller < TELLERS; teller++) {
      Random random = new Random(teller);
      tellers.add(() -> {
        for (int i = 0; i < TRANSFERS_EACH; i++) {
          Account from = accounts.get(random.nextInt(accounts.size()));
          Account to = accounts.get(random.nextInt(accounts.size()));
          registry.transfer(from, to, 1 + random.nextInt(LARGEST_TRANSFER));
        }
        return null;
      });
    }
    try (ExecutorService threads = Executors.newFixedThreadPool(TELLERS)) {
      for (Future<Void> teller : threads.invokeAll(tellers)) {
        teller.get();
      }
    }
  }

  /** Keeps the accounts alive while someone dumps the heap. */
  private static void waitWith(Registry registry) throws IOException {
    System.out.println("Press Enter to close the bank");
    System.in.read();
    Reference.reachabilityFence(registry);
  }
}
