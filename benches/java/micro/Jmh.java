package bench;

import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Has JMH time one batch in this JVM, so that compiled code lasts from one sample to the next. */
final class Jmh {
  private Jmh() {}

  static Worker.Sample sample(String method, int warmUp, int count) throws RunnerException {
    Options options =
        new OptionsBuilder()
            .include(Pattern.quote("bench.Calls." + method) + "$")
            .forks(0)
            .mode(Mode.SingleShotTime)
            .warmupIterations(warmUp > 0 ? 1 : 0)
            .warmupBatchSize(Math.max(1, warmUp))
            .measurementIterations(1)
            .measurementBatchSize(count)
            .timeUnit(TimeUnit.NANOSECONDS)
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT)
            .build();
    double batch = new Runner(options).runSingle().getPrimaryResult().getScore();
    // Calls checks its own results.
    return new Worker.Sample(batch / count, 0);
  }
}
