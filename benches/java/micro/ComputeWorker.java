package bench;

/** The cases that need no JMH, so that they can also be a native executable. */
public final class ComputeWorker implements Worker.Cases {
  private SciMark sciMark;
  private Forest forest;

  public static void main(String[] arguments) throws Exception {
    Worker.serve(Worker.timing(new ComputeWorker()));
  }

  @Override
  public long run(String name, int count) {
    return switch (name) {
      case "start" -> new Counter().add(count);
      case "collect" -> forest().replant(count);
      default -> sciMark().run(name, count);
    };
  }

  // Made on first use, so that no case pays for another's memory.
  private SciMark sciMark() {
    if (sciMark == null) {
      sciMark = new SciMark();
    }
    return sciMark;
  }

  private Forest forest() {
    if (forest == null) {
      forest = new Forest();
    }
    return forest;
  }
}
