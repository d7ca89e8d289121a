package dev.cleave.build;

/** The build cannot go on, for a reason that the message tells its user. */
public final class BuildFailure extends Exception {
  private static final long serialVersionUID = 1;

  public BuildFailure(String message) {
    super(message);
  }
}
