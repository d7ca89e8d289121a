package dev.cleave.host;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;

/** The library in the jar, which holds the enclaves and starts them as it is loaded. */
public final class Native {
  /** Where it is in the jar. */
  public static final String LIBRARY = "META-INF/cleave/libenclaves.so";

  static {
    load();
    prepare();
  }

  private Native() {}

  @SuppressWarnings("restricted") // The jar's manifest enables native access.
  private static void load() {
    try (InputStream library = Native.class.getResourceAsStream("/" + LIBRARY)) {
      if (library == null) {
        throw new UnsatisfiedLinkError("this jar has lost " + LIBRARY + "; build it again");
      }
      // Not Files.createTempFile, whose random numbers take longer than all the rest.
      String name = "cleave-".concat(Long.toString(System.nanoTime()));
      Path copy = Path.of(System.getProperty("java.io.tmpdir"), name).toAbsolutePath();
      FileChannel file =
          FileChannel.open(
              copy,
              Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
              PosixFilePermissions.asFileAttribute(
                  Set.of(PosixFilePermission.OWNER_READ, PosixFilePermission.OWNER_WRITE)));
      try {
        try (OutputStream out = new BufferedOutputStream(Channels.newOutputStream(file), 1 << 18)) {
          library.transferTo(out);
        }
        System.load(copy.toString());
      } finally {
        Files.delete(copy);
      }
    } catch (IOException | UnsatisfiedLinkError cause) {
      throw new LinkageError(
          "cleave: cannot start the enclaves, which need x86-64 Linux with glibc, and a folder in"
              + " -Djava.io.tmpdir where code can be written and run: "
              + cause,
          cause);
    }
  }

  /** The library calls this on a thread that an enclave has started, at its first callback. */
  private static void attend(int enclave) {
    HostEdge.numbered(enclave).line().serve();
  }

  private static native void prepare();

  /** In bytes. */
  static native long stackLeft();

  static native long addressOf(ByteBuffer direct);

  static native int transfer(int enclave, long window, int size, boolean isScalar, boolean awaits);

  /** A virtual thread cannot leave its carrier while it has this frame. */
  static native void runPinned(Runnable task);
}
