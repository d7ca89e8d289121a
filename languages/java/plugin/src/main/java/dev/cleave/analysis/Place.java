package dev.cleave.analysis;

/** A place in the source, as {@code cleave report} has it. Line 0 stands for none. */
public record Place(String directory, String file, int line, int column) {
  @Override
  public String toString() {
    return file + (line == 0 ? "" : ":" + line + ":" + column);
  }
}
