package stores;

import dev.cleave.Declassify;
import dev.cleave.Trusted;
import java.io.File;

/** Runs PalDB in the enclave. The loops are inside too, so a whole store takes one call. */
@Trusted
public final class TrustedStores {
  private TrustedStores() {}

  public static void write(File file, int keys, long seed) {
    Stores.write(file, keys, seed);
  }

  @Declassify
  public static long read(File file) {
    return Stores.read(file);
  }
}
