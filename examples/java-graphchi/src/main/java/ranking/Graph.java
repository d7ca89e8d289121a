package ranking;

/** A graph on disk: the prefix of its files' paths, and how many shards it has. */
public record Graph(String prefix, int shards) {}
