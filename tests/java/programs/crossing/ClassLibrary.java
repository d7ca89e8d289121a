package crossing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cleave.Declassify;
import dev.cleave.Trusted;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.Cleaner;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/** A sample of the JDK's own classes, inside. */
@Trusted
final class ClassLibrary {
  private static final VarHandle COUNT;
  private static final AtomicLongFieldUpdater<ClassLibrary> TOTAL =
      AtomicLongFieldUpdater.newUpdater(ClassLibrary.class, "total");

  static {
    try {
      COUNT = MethodHandles.lookup().findVarHandle(ClassLibrary.class, "count", int.class);
    } catch (ReflectiveOperationException impossible) {
      throw new AssertionError(impossible);
    }
  }

  private volatile int count;
  private volatile long total;

  @Declassify
  static List<Object> use() throws Exception {
    ClassLibrary self = new ClassLibrary();
    List<Object> results = new ArrayList<>();
    results.add(
        COUNT.compareAndSet(self, 0, 5) + " " + self.count + " " + TOTAL.addAndGet(self, 6));
    results.add(
        String.format(Locale.ROOT, "%,d %.3f %s", 1234567, Math.sin(1), "a-b".split("-")[1]));
    results.add(Instant.ofEpochSecond(1_000_000_000).atZone(ZoneId.of("Europe/Paris")).toString());
    results.add(
        CompletableFuture.supplyAsync(
                () -> 7, CompletableFuture.delayedExecutor(5, TimeUnit.MILLISECONDS))
            .get());
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(packed)) {
      out.write("é".repeat(1000).getBytes(UTF_8));
    }
    results.add(
        new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray())).readAllBytes().length);
    // Far more than there is room for, unless cleaners run.
    long sum = 0;
    for (int i = 0; i < 300; i++) {
      sum += ByteBuffer.allocateDirect(1 << 20).putInt(0, i).getInt(0);
    }
    results.add(sum);
    CountDownLatch cleaned = new CountDownLatch(1);
    Cleaner.create().register(new Object(), cleaned::countDown);
    System.gc();
    results.add(cleaned.await(1, TimeUnit.MINUTES));
    return results;
  }

  @Declassify
  static int useVirtualThreads() throws Exception {
    ScopedValue<Integer> number = ScopedValue.newInstance();
    List<Future<Integer>> results = new ArrayList<>();
    try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
      for (int i = 1; i <= 4; i++) {
        ScopedValue.Carrier bound = ScopedValue.where(number, i);
        results.add(
            threads.submit(
                () -> bound.call(() -> Thread.currentThread().isVirtual() ? number.get() : 0)));
      }
    }
    return results.stream().mapToInt(Future::resultNow).sum();
  }

  @Declassify
  static int ask(int port) throws IOException {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      socket.setSoTimeout(60_000);
      socket.getOutputStream().write(20);
      return socket.getInputStream().read();
    }
  }
}
