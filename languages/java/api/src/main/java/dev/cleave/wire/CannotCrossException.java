package dev.cleave.wire;

/** A value is not one that its method's signature lets into or out of an enclave. */
public final class CannotCrossException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The message leaves an enclave, so it says only what the signature does. */
  CannotCrossException(String message) {
    super(message);
  }
}
