package ranking;

import dev.cleave.Untrusted;
import edu.cmu.graphchi.datablocks.FloatConverter;
import edu.cmu.graphchi.preprocessing.FastSharder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Generates a graph, and has GraphChi sort it into shards on the host. */
@Untrusted
public final class Sharder {
  private static final int SHARDS = 3;

  private Sharder() {}

  /** Writes the graph to the folder that cleave.toml lists. */
  public static Graph generate(int vertices, int edges, long seed) throws IOException {
    GraphChiSettings.apply();
    Path folder = Files.createDirectories(Path.of("shards"));
    Graph graph = new Graph(folder.resolve("graph").toString(), SHARDS);
    FastSharder<Float, Float> sharder =
        new FastSharder<>(
            graph.prefix(), SHARDS, null, (from, to, token) -> 0f, null, new FloatConverter());
    long state = seed;
    for (int i = 0; i < edges; i++) {
      state = next(state);
      int from = below(vertices, state);
      state = next(state);
      int limit = 1 + below(vertices, state);
      state = next(state);
      // Two draws favor the low numbers, so that some vertices are popular.
      sharder.addEdge(from, below(limit, state), null);
    }
    sharder.process();
    return graph;
  }

  private static long next(long state) {
    return state * 0x5851_f42d_4c95_7f2dL + 1;
  }

  private static int below(int limit, long state) {
    return (int) ((state >>> 33) % limit);
  }
}
