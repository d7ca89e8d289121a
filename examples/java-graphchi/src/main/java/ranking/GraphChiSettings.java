package ranking;

import edu.cmu.graphchi.io.CompressedIO;
import java.util.logging.Level;
import java.util.logging.Logger;

/** GraphChi keeps these in static fields, of which each side has its own. */
final class GraphChiSettings {
  private GraphChiSettings() {}

  static void apply() {
    Logger.getLogger("").setLevel(Level.OFF);
    CompressedIO.disableCompression();
  }
}
