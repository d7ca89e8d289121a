package bench;

import dev.cleave.Untrusted;

/** The smallest callback. */
@Untrusted
public final class Source {
  public long next() {
    return 1;
  }
}
