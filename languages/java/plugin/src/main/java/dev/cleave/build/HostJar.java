package dev.cleave.build;

import dev.cleave.analysis.Analysis;
import dev.cleave.emit.SideClasses;
import dev.cleave.host.Native;
import dev.cleave.program.Archive;
import dev.cleave.program.Program;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;

/** The jar that users run: the host's classes, Cleave's runtime, and the enclaves. */
final class HostJar {
  /** These would be untrue of the new jar. */
  private static final String LEFT_OUT =
      "(.*/)?module-info\\.class|META-INF/([^/]*\\.(SF|RSA|DSA|EC)|INDEX\\.LIST)";

  private static final String SERVICES = "META-INF/services/";

  private final SortedMap<String, byte[]> files = new TreeMap<>();
  private final Program program;

  HostJar(Analysis analysis, Path runtime, byte[] library) throws IOException {
    program = analysis.program;
    SortedMap<String, byte[]> changed = SideClasses.ofHost(analysis);
    for (Archive archive : program.isWhole ? List.<Archive>of() : program.own) {
      archive.files().forEach(this::merge);
    }
    files.putAll(changed);
    Archive.read(runtime).files().subMap("dev/", "dev0").forEach(this::merge);
    files.put(Native.LIBRARY, library);
  }

  static Manifest manifestOf(Archive archive) throws IOException {
    byte[] bytes = archive.files().getOrDefault(JarFile.MANIFEST_NAME, new byte[0]);
    return new Manifest(new ByteArrayInputStream(bytes));
  }

  private void merge(String name, byte[] bytes) {
    if (name.startsWith(SERVICES) && !name.endsWith("/")) {
      files.merge(name, bytes, HostJar::joinLines);
    } else if (!name.matches(LEFT_OUT)) {
      files.putIfAbsent(name, bytes);
    }
  }

  private static byte[] joinLines(byte[] first, byte[] second) {
    ByteArrayOutputStream both = new ByteArrayOutputStream();
    both.writeBytes(first);
    both.write('\n');
    both.writeBytes(second);
    return both.toByteArray();
  }

  /** If it has a main class and no class path, its libraries are put in lib/ beside it. */
  void write(Path jar, String mainClass) throws IOException {
    Manifest manifest = manifestOf(program.own.getFirst());
    Attributes main = manifest.getMainAttributes();
    main.putIfAbsent(Attributes.Name.MANIFEST_VERSION, "1.0");
    main.putValue("Enable-Native-Access", "ALL-UNNAMED");
    if (program.isWhole) {
      main.put(Attributes.Name.MAIN_CLASS, mainClass.replace('/', '.'));
    } else if (!mainClass.isEmpty()
        && !program.libraries.isEmpty()
        && !main.containsKey(Attributes.Name.CLASS_PATH)) {
      main.put(Attributes.Name.CLASS_PATH, copyLibraries(jar.resolveSibling("lib")));
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    manifest.write(bytes);
    files.put(JarFile.MANIFEST_NAME, bytes.toByteArray());
    Path draft = jar.resolveSibling(jar.getFileName() + ".draft");
    new Archive(draft, files).write();
    Files.move(draft, jar, StandardCopyOption.ATOMIC_MOVE);
  }

  private String copyLibraries(Path folder) throws IOException {
    Files.createDirectories(folder);
    List<String> names = new ArrayList<>();
    for (Archive library : program.libraries) {
      String name = library.path().getFileName().toString().replaceFirst("(\\.jar)?$", ".jar");
      // Two groups can have an artifact of one name.
      names.add(names.contains(name) ? names.size() + "-" + name : name);
      Path copy = folder.resolve(names.getLast());
      if (Files.isDirectory(library.path())) {
        new Archive(copy, library.files()).write();
      } else {
        Files.copy(library.path(), copy, StandardCopyOption.REPLACE_EXISTING);
      }
    }
    names.replaceAll(
        name -> "lib/" + URLEncoder.encode(name, StandardCharsets.UTF_8).replace("+", "%20"));
    return String.join(" ", names);
  }
}
