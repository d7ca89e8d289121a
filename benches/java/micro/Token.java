package bench;

import dev.cleave.Declassify;
import dev.cleave.Trusted;

/** A small trusted object. */
@Trusted
public final class Token {
  private static long made;

  private final long serial;

  public Token(long serial) {
    this.serial = serial;
    made++;
  }

  @Declassify
  public static long made() {
    return made;
  }
}
