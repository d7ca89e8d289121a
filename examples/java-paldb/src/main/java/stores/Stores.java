package stores;

import com.linkedin.paldb.api.PalDB;
import com.linkedin.paldb.api.StoreReader;
import com.linkedin.paldb.api.StoreWriter;
import java.io.File;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Writes and reads whole PalDB stores. It is neutral, so it runs on the side that calls it. */
public final class Stores {
  static {
    // PalDB logs the number and lengths of the keys.
    Logger.getLogger("").setLevel(Level.OFF);
  }

  private Stores() {}

  /** Writes a store whose values follow from the seed. */
  public static void write(File file, int keys, long seed) {
    StoreWriter writer = PalDB.createWriter(file);
    try {
      for (int i = 0; i < keys; i++) {
        writer.put(key(i), Long.toHexString((seed + i) * 0x5851_f42d_4c95_7f2dL));
      }
    } finally {
      writer.close();
    }
  }

  /** Looks up every key, and returns a checksum of the values. */
  public static long read(File file) {
    StoreReader reader = PalDB.createReader(file);
    try {
      long checksum = 0;
      long keys = reader.size();
      for (int i = 0; i < keys; i++) {
        checksum = 31 * checksum + Long.parseUnsignedLong(reader.<String>get(key(i)), 16);
      }
      return checksum;
    } finally {
      reader.close();
    }
  }

  private static String key(int index) {
    return "key-" + index;
  }
}
