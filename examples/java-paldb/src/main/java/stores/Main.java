package stores;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;

/** Passes one store from the host to the enclave, and another back. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) throws IOException {
    if (arguments.length != 2) {
      System.err.println("usage: java -jar paldb.jar KEYS_IN KEYS_OUT");
      System.exit(2);
    }
    File inbox = storeIn("inbox");
    Stores.write(inbox, Integer.parseInt(arguments[0]), 1);
    System.out.println("The enclave reads " + Long.toHexString(TrustedStores.read(inbox)));

    File outbox = storeIn("outbox");
    TrustedStores.write(outbox, Integer.parseInt(arguments[1]), 2);
    System.out.println("The host reads " + Long.toHexString(Stores.read(outbox)));
  }

  /** Makes a folder that cleave.toml lists, and names a store in it. */
  public static File storeIn(String folder) throws IOException {
    File store = new File(folder, "store.paldb");
    Files.createDirectories(store.toPath().getParent());
    return store;
  }
}
