package bench;

import java.io.File;
import stores.Main;
import stores.Stores;
import stores.TrustedStores;

/** Times examples/java-paldb. An operation is one key of a store that is written or read whole. */
public final class PalDbWorker {
  private PalDbWorker() {}

  public static void main(String[] arguments) throws Exception {
    File inbox = Main.storeIn("inbox");
    File outbox = Main.storeIn("outbox");
    Worker.serve(
        Worker.timing((name, keys) -> {
          switch (name) {
            case "host-write" -> Stores.write(inbox, keys, 1);
            case "write" -> TrustedStores.write(outbox, keys, 1);
            case "host-read" -> {
              return Stores.read(outbox);
            }
            case "read" -> {
              return TrustedStores.read(inbox);
            }
            default -> throw new IllegalArgumentException("there is no case " + name);
          }
          return 0;
        }));
  }
}
