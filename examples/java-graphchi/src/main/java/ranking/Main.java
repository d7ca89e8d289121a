package ranking;

import java.io.IOException;

/** Shards a graph on the host, and ranks its vertices in the enclave. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) throws IOException {
    if (arguments.length != 4) {
      System.err.println("usage: java -jar graphchi.jar VERTICES EDGES SEED ITERATIONS");
      System.exit(2);
    }
    int vertices = Integer.parseInt(arguments[0]);
    int edges = Integer.parseInt(arguments[1]);
    Graph graph = Sharder.generate(vertices, edges, Long.parseLong(arguments[2]));
    Ranking ranking = Engine.rank(graph, Integer.parseInt(arguments[3]));
    for (Ranking.Vertex vertex : ranking.top()) {
      System.out.println("Vertex " + vertex.id() + " has rank " + vertex.rank());
    }
    System.out.println("Checksum of all ranks: " + Long.toHexString(ranking.checksum()));
  }
}
