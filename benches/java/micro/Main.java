package bench;

/** Serves all the cases. Those that JMH times are named "jmh-METHOD". */
public final class Main {
  private static final String JMH = "jmh-";

  private Main() {}

  public static void main(String[] arguments) throws Exception {
    Worker.Sampler others = Worker.timing(new ComputeWorker());
    Worker.serve((name, warmUp, count) ->
        name.startsWith(JMH)
            ? Jmh.sample(name.substring(JMH.length()), warmUp, count)
            : others.take(name, warmUp, count));
  }
}
