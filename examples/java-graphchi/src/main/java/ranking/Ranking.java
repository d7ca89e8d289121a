package ranking;

import java.util.List;

/** All that the engine returns: the best vertices, and a checksum of every rank. */
public record Ranking(List<Vertex> top, long checksum) {
  /** A vertex, by the number that the sharder was given. */
  public record Vertex(int id, float rank) {}
}
