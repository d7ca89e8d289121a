package crossing;

import static crossing.Main.failureOf;
import static crossing.Main.show;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.cleave.Attestation;
import dev.cleave.Declassify;
import dev.cleave.Sealing;
import dev.cleave.Trusted;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** What trusted code can use of the JDK and of Cleave. */
final class Services {
  private Services() {}

  /** Only reflection reaches it. */
  public static final class Plugin {
    public static String name() {
      return "found";
    }
  }

  @Trusted
  static final class Keeper {
    private static MappedByteBuffer lasting;

    private Keeper() {}

    private static String secret() {
      return new StringBuilder("2retnuh").reverse().toString();
    }

    @Declassify
    static byte[] seal(String label) throws GeneralSecurityException {
      return Sealing.seal(secret().getBytes(UTF_8), label);
    }

    @Declassify
    static boolean unseals(byte[] blob, String label) throws GeneralSecurityException {
      return new String(Sealing.unseal(blob, label), UTF_8).equals(secret());
    }

    @Declassify
    static byte[] evidence(byte[] data) throws GeneralSecurityException {
      return Attestation.evidence(data);
    }

    @Declassify
    static String random() throws GeneralSecurityException {
      SecureRandom random = new SecureRandom();
      return random.getAlgorithm()
          + " "
          + random.nextLong()
          + " "
          + SecureRandom.getInstanceStrong().nextLong();
    }

    @Declassify
    static String encrypt() throws GeneralSecurityException {
      byte[] key = MessageDigest.getInstance("SHA-256").digest(secret().getBytes(UTF_8));
      Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
      cipher.init(
          Cipher.ENCRYPT_MODE,
          new SecretKeySpec(key, "AES"),
          new GCMParameterSpec(128, new byte[12]));
      return HexFormat.of().formatHex(cipher.doFinal(new byte[40]));
    }

    static void print() {
      System.out.println(secret());
    }

    static void exit() {
      System.exit(secret().length());
    }

    static void append(Path file) throws IOException {
      Files.createDirectories(file.getParent());
      Files.writeString(file, (Files.exists(file) ? Files.readString(file) : "") + secret());
    }

    @Declassify
    static String list(Path folder) throws IOException {
      try (Stream<Path> files = Files.list(folder)) {
        return files.map(file -> file + " " + file.toFile().length()).sorted().toList().toString();
      }
    }

    @Declassify
    static String lookUp(String name) throws ReflectiveOperationException, IOException {
      try (InputStream resource = Keeper.class.getResourceAsStream("greeting.txt")) {
        return Class.forName(name).getMethod("name").invoke(null)
            + " "
            + new String(resource.readAllBytes(), UTF_8).strip();
      }
    }

    @Declassify
    static List<Object> map(Path file) throws IOException {
      List<Object> seen = new ArrayList<>();
      try (FileChannel channel = FileChannel.open(file, CREATE, READ, WRITE)) {
        lasting = channel.map(MapMode.READ_WRITE, 0, 20_000);
        lasting.putLong(9000, 11);
        ByteBuffer read = ByteBuffer.allocate(8);
        channel.read(read, 9000);
        seen.add(read.getLong(0));
        channel.write(ByteBuffer.allocate(8).putLong(0, 22), 4094);
        seen.add(lasting.getLong(4094));
        MappedByteBuffer second = channel.map(MapMode.READ_ONLY, 8999, 100);
        lasting.putLong(9008, 33);
        seen.add(second.getLong(9));
        channel.map(MapMode.PRIVATE, 0, 100).putLong(0, 44);
        lasting.force();
      }
      lasting.putLong(19_000, 55);
      seen.add(ByteBuffer.wrap(Files.readAllBytes(file)).getLong(19_000));
      Path other = file.resolveSibling(file.getFileName() + "-again");
      for (int round = 0; round < 2; round++) {
        try (FileChannel channel =
            FileChannel.open(other, CREATE, READ, WRITE, TRUNCATE_EXISTING)) {
          MappedByteBuffer fresh = channel.map(MapMode.READ_WRITE, 0, 100);
          seen.add(fresh.getLong(8));
          fresh.putLong(8, 77);
        }
      }
      // Only the end of the program writes this back.
      lasting.putLong(100, 66);
      return seen;
    }
  }

  private static void serveOnce() throws Exception {
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      FutureTask<Integer> answer = new FutureTask<>(() -> ClassLibrary.ask(server.getLocalPort()));
      new Thread(answer).start();
      server.setSoTimeout(20_000);
      try (Socket client = server.accept()) {
        client.getOutputStream().write(client.getInputStream().read() + 1);
      }
      show("answer", answer.get());
    }
  }

  static void run(String[] arguments) throws Exception {
    Path path = Path.of(arguments[arguments.length - 1]);
    switch (arguments[0]) {
      case "seal" -> Files.write(path, Keeper.seal("key"));
      case "unseal" -> {
        byte[] blob = Files.readAllBytes(path);
        show("opens", Keeper.unseals(blob, "key"));
        show("other label", failureOf(() -> Keeper.unseals(blob, "other")).getClass());
        blob[blob.length - 1] ^= 1;
        show("changed", failureOf(() -> Keeper.unseals(blob, "key")).getClass());
        show("cut", failureOf(() -> Keeper.unseals(new byte[3], "key")).getClass());
      }
      case "evidence" -> Files.write(path, Keeper.evidence(HexFormat.of().parseHex(arguments[1])));
      case "random" -> show("random", Keeper.random());
      case "encrypt" -> show("encrypted", Keeper.encrypt());
      case "library" -> ClassLibrary.use().forEach(it -> show("library", it));
      case "socket" -> serveOnce();
      case "print" -> Keeper.print();
      case "exit" -> Keeper.exit();
      case "append" -> {
        Keeper.append(path);
        show("files", Keeper.list(path.getParent()));
      }
      case "reflection" -> show("looked up", Keeper.lookUp(Plugin.class.getName()));
      case "map" -> show("seen", Keeper.map(path));
      default -> throw new IllegalArgumentException(arguments[0]);
    }
  }
}
