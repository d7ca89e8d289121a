package dev.cleave.program;

import dev.cleave.host.Native;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.Collections;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** The files of a jar, or of a folder of classes, by name. */
public record Archive(Path path, SortedMap<String, byte[]> files) {
  private static final LocalDateTime NO_TIME = LocalDateTime.of(1980, 2, 1, 0, 0);

  public static Archive read(Path path) throws IOException {
    SortedMap<String, byte[]> files = new TreeMap<>();
    if (Files.isDirectory(path)) {
      try (Stream<Path> all = Files.walk(path)) {
        for (Path file : all.filter(Files::isRegularFile).toList()) {
          files.put(path.relativize(file).toString(), Files.readAllBytes(file));
        }
      }
    } else {
      try (ZipFile jar = new ZipFile(path.toFile())) {
        for (ZipEntry entry : Collections.list(jar.entries())) {
          files.put(entry.getName(), jar.getInputStream(entry).readAllBytes());
        }
      } catch (IOException cause) {
        throw new IOException("cannot read " + path + " as a jar: " + cause.getMessage(), cause);
      }
    }
    return new Archive(path, files);
  }

  public static boolean isClass(String name) {
    return name.endsWith(".class");
  }

  /** The same files always give the same bytes. */
  public void write() throws IOException {
    try (ZipOutputStream jar =
        new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(path)))) {
      // JarInputStream finds a manifest only at the start.
      if (files.containsKey(JarFile.MANIFEST_NAME)) {
        add(jar, JarFile.MANIFEST_NAME);
      }
      for (Map.Entry<String, byte[]> file : files.entrySet()) {
        if (!file.getKey().equals(JarFile.MANIFEST_NAME)) {
          add(jar, file.getKey());
        }
      }
    }
  }

  private void add(ZipOutputStream jar, String name) throws IOException {
    ZipEntry entry = new ZipEntry(name);
    entry.setTimeLocal(NO_TIME);
    // Inflating it would take a third of a program's start-up.
    if (name.equals(Native.LIBRARY)) {
      CRC32 sum = new CRC32();
      sum.update(files.get(name));
      entry.setMethod(ZipEntry.STORED);
      entry.setSize(files.get(name).length);
      entry.setCrc(sum.getValue());
    }
    jar.putNextEntry(entry);
    jar.write(files.get(name));
  }
}
