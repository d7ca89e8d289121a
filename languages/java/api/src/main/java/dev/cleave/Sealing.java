package dev.cleave;

import dev.cleave.wire.Platform;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;

/** Seals secrets so that the host can keep them. It works only in an enclave. */
public final class Sealing {
  /** A blob is this much longer than its secret. */
  public static final int OVERHEAD = 164;

  private Sealing() {}

  /**
   * Returns a blob that this enclave and its later versions can unseal, on this machine.
   *
   * @param label what the secret is for; the blob opens only with the same one
   */
  public static byte[] seal(byte[] secret, String label) throws GeneralSecurityException {
    return Platform.current().seal(secret, terminated(label));
  }

  /**
   * Returns the secret in a blob.
   *
   * @throws GeneralSecurityException if it has been changed, or has another label or owner
   */
  public static byte[] unseal(byte[] blob, String label) throws GeneralSecurityException {
    return Platform.current().unseal(blob, terminated(label));
  }

  /** C would take two labels for the same if they differed only in what it cannot be told. */
  private static byte[] terminated(String label) {
    if (label.indexOf(0) >= 0 || !StandardCharsets.UTF_8.newEncoder().canEncode(label)) {
      throw new IllegalArgumentException("a label cannot hold U+0000 or a lone surrogate");
    }
    return label.concat("\0").getBytes(StandardCharsets.UTF_8);
  }
}
