package dev.cleave.enclave;

import dev.cleave.Sealing;
import dev.cleave.wire.Platform;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import org.graalvm.nativeimage.PinnedObject;
import org.graalvm.word.PointerBase;

/** Sealing and attestation, by the functions that C has. */
final class EnclavePlatform extends Platform {
  private static final int MOST_EVIDENCE = 16384;
  private static final int EACCES = 13;
  private static final int EBADMSG = 74;

  @Override
  public byte[] seal(byte[] secret, byte[] label) throws GeneralSecurityException {
    byte[] blob = new byte[Math.addExact(secret.length, Sealing.OVERHEAD)];
    try (PinnedObject to = PinnedObject.create(blob);
        PinnedObject from = PinnedObject.create(secret);
        PinnedObject name = PinnedObject.create(label)) {
      return cut(blob, Guest.seal(start(to), blob.length, start(from), secret.length, start(name)));
    }
  }

  @Override
  public byte[] unseal(byte[] blob, byte[] label) throws GeneralSecurityException {
    byte[] secret = new byte[Math.max(0, blob.length - Sealing.OVERHEAD)];
    try (PinnedObject to = PinnedObject.create(secret);
        PinnedObject from = PinnedObject.create(blob);
        PinnedObject name = PinnedObject.create(label)) {
      return cut(
          secret, Guest.unseal(start(to), secret.length, start(from), blob.length, start(name)));
    }
  }

  @Override
  public byte[] evidence(byte[] data) throws GeneralSecurityException {
    byte[] evidence = new byte[MOST_EVIDENCE];
    try (PinnedObject to = PinnedObject.create(evidence);
        PinnedObject from = PinnedObject.create(data)) {
      return cut(evidence, Guest.evidence(start(to), evidence.length, start(from)));
    }
  }

  private static PointerBase start(PinnedObject array) {
    return array.addressOfArrayElement(0);
  }

  private static byte[] cut(byte[] bytes, long outcome) throws GeneralSecurityException {
    if (outcome < 0) {
      throw new GeneralSecurityException(
          switch ((int) -outcome) {
            case EBADMSG -> "the blob has been changed, or has another label";
            case EACCES -> "this enclave may not have the blob's key";
            default -> "the platform has failed, with errno " + -outcome;
          });
    }
    return outcome == bytes.length ? bytes : Arrays.copyOf(bytes, (int) outcome);
  }
}
