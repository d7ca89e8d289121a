package bench;

import ranking.Engine;
import ranking.Graph;
import ranking.Sharder;

/** Times the engine of examples/java-graphchi. An operation is one iteration of PageRank. */
public final class GraphChiWorker {
  private static final int VERTICES = 100_000;
  private static final int EDGES = 1_000_000;

  private GraphChiWorker() {}

  public static void main(String[] arguments) throws Exception {
    Graph graph = Sharder.generate(VERTICES, EDGES, 1);
    Worker.serve(Worker.timing((name, iterations) -> Engine.rank(graph, iterations).checksum()));
  }
}
