package ranking;

import dev.cleave.Declassify;
import dev.cleave.Trusted;
import edu.cmu.graphchi.datablocks.FloatConverter;
import edu.cmu.graphchi.engine.GraphChiEngine;
import edu.cmu.graphchi.preprocessing.VertexIdTranslate;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Runs GraphChi's engine, with its threads, in the enclave. */
@Trusted
public final class Engine {
  private static final int TOP = 5;
  private static final int WINDOW_MIB = 64;

  private Engine() {}

  @Declassify
  public static Ranking rank(Graph graph, int iterations) throws IOException {
    GraphChiSettings.apply();
    GraphChiEngine<Float, Float> engine = new GraphChiEngine<>(graph.prefix(), graph.shards());
    engine.setEdataConverter(new FloatConverter());
    // The ranks stay in memory: the engine closes a file of them without awaiting its last write.
    engine.setVertexDataConverter(null);
    engine.setModifiesInedges(false);
    // The default follows from the heap, which differs between the runs that are compared.
    engine.setMemoryBudgetMb(WINDOW_MIB);
    float[] ranks = new float[engine.numVertices()];
    engine.run(new PageRank(ranks), iterations);
    return summarize(ranks, engine.getVertexIdTranslate());
  }

  private static Ranking summarize(float[] ranks, VertexIdTranslate ids) {
    List<Ranking.Vertex> top = new ArrayList<>();
    long checksum = 0;
    for (int i = 0; i < ranks.length; i++) {
      checksum = 31 * checksum + Float.floatToIntBits(ranks[i]);
      int place = top.size();
      while (place > 0 && top.get(place - 1).rank() < ranks[i]) {
        place--;
      }
      if (place < TOP) {
        top.add(place, new Ranking.Vertex(ids.backward(i), ranks[i]));
        if (top.size() > TOP) {
          top.remove(TOP);
        }
      }
    }
    return new Ranking(top, checksum);
  }
}
