package dev.cleave;

import dev.cleave.wire.Platform;
import java.security.GeneralSecurityException;

/** Proves to others what runs in this enclave. It works only in one. */
public final class Attestation {
  /** How many bytes evidence vouches for. */
  public static final int DATA_BYTES = 32;

  private Attestation() {}

  /**
   * Returns evidence, for {@code cleave verify}, that this enclave vouches for {@code data}. The
   * host sees those bytes, so the calling method needs {@link Declassify}.
   */
  public static byte[] evidence(byte[] data) throws GeneralSecurityException {
    if (data.length != DATA_BYTES) {
      throw new IllegalArgumentException("evidence vouches for 32 bytes, such as a SHA-256 hash");
    }
    return Platform.current().evidence(data);
  }
}
