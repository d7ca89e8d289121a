package dev.cleave.program;

/** Where a class lives: on the host, in one enclave, or wherever it is used. */
public record Side(Kind kind, String enclave) {
  public static final Side NEUTRAL = new Side(Kind.NEUTRAL, "");
  public static final Side HOST = new Side(Kind.HOST, "");

  /** What its annotation says. */
  public enum Kind {
    NEUTRAL,
    HOST,
    ENCLAVE
  }

  public static Side inside(String enclave) {
    return new Side(Kind.ENCLAVE, enclave);
  }

  public boolean isNeutral() {
    return kind == Kind.NEUTRAL;
  }

  public boolean isEnclave() {
    return kind == Kind.ENCLAVE;
  }

  /** Whether code on {@code here} can have only proxies of this side's objects. */
  public boolean isRemoteFrom(Side here) {
    return !isNeutral() && !equals(here);
  }

  @Override
  public String toString() {
    return switch (kind) {
      case NEUTRAL -> "neutral";
      case HOST -> "untrusted";
      case ENCLAVE -> "in enclave \"" + enclave + "\"";
    };
  }
}
