package bench;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;

/** Answers each line "CASE WARM_UP COUNT" with "NANOSECONDS CHECKSUM", like programs/worker.h. */
final class Worker {
  /** The time of one operation, and a checksum of them all. */
  record Sample(double nanoseconds, long checksum) {}

  interface Sampler {
    Sample take(String name, int warmUp, int count) throws Exception;
  }

  interface Cases {
    /** Returns a checksum, once all the work is done. */
    long run(String name, int count) throws Exception;
  }

  private Worker() {}

  static void serve(Sampler sampler) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      String[] words = line.split(" ");
      Sample sample =
          sampler.take(words[0], Integer.parseInt(words[1]), Integer.parseInt(words[2]));
      System.out.println(sample.nanoseconds() + " " + sample.checksum());
    }
  }

  static Sampler timing(Cases cases) {
    return (name, warmUp, count) -> {
      if (warmUp > 0) {
        cases.run(name, warmUp);
      }
      long start = System.nanoTime();
      long checksum = cases.run(name, count);
      return new Sample((double) (System.nanoTime() - start) / count, checksum);
    };
  }
}
