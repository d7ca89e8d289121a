package dev.cleave.analysis;

/** Which way something crosses the boundary of an enclave. */
public enum Direction {
  IN,
  OUT;

  public Direction reverse() {
    return this == IN ? OUT : IN;
  }
}
