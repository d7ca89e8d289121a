package ranking;

import edu.cmu.graphchi.ChiVertex;
import edu.cmu.graphchi.GraphChiContext;
import edu.cmu.graphchi.GraphChiProgram;
import edu.cmu.graphchi.engine.VertexInterval;

/** PageRank, in which each edge carries its share of its source's rank. */
final class PageRank implements GraphChiProgram<Float, Float> {
  private static final double DAMPING = 0.85;
  private static final double FIXED_POINT_ONE = 0x1p32;

  private final float[] ranks;

  /** The ranks are put in the array, by GraphChi's own numbers for the vertices. */
  PageRank(float[] ranks) {
    this.ranks = ranks;
  }

  @Override
  public void update(ChiVertex<Float, Float> vertex, GraphChiContext context) {
    float rank = context.getIteration() == 0 ? 1 : (float) (1 - DAMPING + DAMPING * inflow(vertex));
    ranks[vertex.getId()] = rank;
    for (int i = 0; i < vertex.numOutEdges(); i++) {
      vertex.outEdge(i).setValue(rank / vertex.numOutEdges());
    }
  }

  /** Threads load the edges in any order, which would change a sum of floats. */
  private static double inflow(ChiVertex<Float, Float> vertex) {
    long sum = 0;
    for (int i = 0; i < vertex.numInEdges(); i++) {
      sum += (long) (vertex.inEdge(i).getValue() * FIXED_POINT_ONE);
    }
    return sum / FIXED_POINT_ONE;
  }

  @Override
  public void beginIteration(GraphChiContext context) {}

  @Override
  public void endIteration(GraphChiContext context) {}

  @Override
  public void beginInterval(GraphChiContext context, VertexInterval interval) {}

  @Override
  public void endInterval(GraphChiContext context, VertexInterval interval) {}

  @Override
  public void beginSubInterval(GraphChiContext context, VertexInterval interval) {}

  @Override
  public void endSubInterval(GraphChiContext context, VertexInterval interval) {}
}
