package dev.cleave.wire;

import java.security.GeneralSecurityException;

/** What an enclave's runtime does for the public classes. Labels end with a zero. */
public abstract class Platform {
  private static volatile Platform current;

  /** The enclave calls this as it starts. */
  public static void install(Platform platform) {
    current = platform;
  }

  /** That of this enclave. */
  public static Platform current() {
    Platform platform = current;
    if (platform == null) {
      throw new IllegalStateException(
          "sealing and attestation work only in an enclave; call them from a @Trusted class, in a"
              + " jar that cleave-maven-plugin has built");
    }
    return platform;
  }

  public abstract byte[] seal(byte[] secret, byte[] label) throws GeneralSecurityException;

  public abstract byte[] unseal(byte[] blob, byte[] label) throws GeneralSecurityException;

  public abstract byte[] evidence(byte[] data) throws GeneralSecurityException;
}
