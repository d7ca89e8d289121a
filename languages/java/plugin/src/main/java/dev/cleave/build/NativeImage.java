package dev.cleave.build;

import com.google.gson.Gson;
import dev.cleave.analysis.Analysis;
import dev.cleave.analysis.Boundary;
import dev.cleave.analysis.Reflection;
import dev.cleave.emit.SideClasses;
import dev.cleave.program.Archive;
import dev.cleave.program.Unit;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Compiles one enclave's classes to an object file, unless the cache has it. */
final class NativeImage {
  private static final Duration KEPT_UNUSED = Duration.ofDays(30);

  private static final List<String> OPTIONS =
      List.of(
          "-H:+SharedLibrary",
          "-H:Name=enclave",
          "-H:Path=.",
          "-H:TempDirectory=.",
          "-H:Features=dev.cleave.enclave.EnclaveFeature",
          "-H:ReflectionConfigurationFiles=reflection.json",
          "-H:ResourceConfigurationFiles=resources.json");

  private final Toolchain toolchain;
  private final String name;
  private final List<String> options;
  private final SortedMap<String, byte[]> classes;
  private final List<Path> libraries;
  private final Map<String, String> settings = new TreeMap<>();

  NativeImage(Toolchain toolchain, Analysis analysis, Boundary boundary, List<String> options) {
    this.toolchain = toolchain;
    this.name = boundary.side.enclave();
    this.options = options;
    this.classes = SideClasses.ofEnclave(analysis, boundary);
    boolean usesLibraries =
        boundary.inside.used.stream().anyMatch(it -> it.origin == Unit.Origin.LIBRARY);
    this.libraries =
        usesLibraries ? analysis.program.libraries.stream().map(Archive::path).toList() : List.of();

    Reflection reflection = new Reflection(analysis, boundary);
    List<Map<String, String>> resources = new ArrayList<>();
    for (Archive archive : reflection.archivesWithResources()) {
      archive
          .files()
          .forEach((file, bytes) -> {
            if (!Archive.isClass(file) && !file.matches(".*/|META-INF/(MANIFEST.MF|maven/.*)")) {
              classes.putIfAbsent(file, bytes);
              resources.add(Map.of("pattern", Pattern.quote(file)));
            }
          });
    }
    settings.put(
        "resources.json", new Gson().toJson(Map.of("resources", Map.of("includes", resources))));
    // A switch that cannot find an enum takes none of its constants to match, and says nothing.
    Stream<Map<String, Object>> found =
        Stream.concat(
            reflection.targets().stream().map(NativeImage::allOf),
            boundary.inside.enumsInLabels.stream().map(it -> Map.of("name", it.toString())));
    settings.put("reflection.json", new Gson().toJson(found.toList()));
  }

  private static Map<String, Object> allOf(Unit unit) {
    Map<String, Object> entry = new TreeMap<>(Map.of("name", unit.toString()));
    for (String members : List.of("Constructors", "Methods", "Fields")) {
      entry.put("allDeclared" + members, true);
      entry.put("allPublic" + members, true);
    }
    entry.put("allRecordComponents", true);
    return entry;
  }

  /** {@code work} is a folder of its own, which keeps the builder's input and log. */
  Path compile(Path work, Consumer<String> log) throws BuildFailure, IOException {
    Path object = toolchain.cache().resolve("images").resolve(key() + ".o");
    if (Files.exists(object)) {
      log.accept("Enclave \"" + name + "\" has not changed");
      Files.setLastModifiedTime(object, FileTime.from(Instant.now()));
      return object;
    }
    log.accept("Compiling enclave \"" + name + "\", which takes a minute or two");
    Path built = build(work);
    Files.createDirectories(object.getParent());
    removeUnused(object.getParent());
    // By a rename, since other builds share the cache.
    Path draft = Files.createTempFile(object.getParent(), "draft", null);
    Files.move(built, draft, StandardCopyOption.REPLACE_EXISTING);
    return Files.move(draft, object, StandardCopyOption.ATOMIC_MOVE);
  }

  private Path build(Path work) throws BuildFailure, IOException {
    Files.createDirectories(work);
    new Archive(work.resolve("classes.jar"), classes).write();
    for (Map.Entry<String, String> file : settings.entrySet()) {
      Files.writeString(work.resolve(file.getKey()), file.getValue());
    }
    List<Path> classPath =
        new ArrayList<>(
            List.of(
                work.resolve("classes.jar"),
                toolchain.folder().resolve("glue.jar"),
                toolchain.runtime()));
    classPath.addAll(libraries);
    List<Object> command =
        new ArrayList<>(
            List.of(
                toolchain.folder().resolve("jdk/bin/java"),
                "@" + toolchain.folder().resolve("builder.args"),
                "-imagecp",
                Toolchain.joined(classPath)));
    command.addAll(OPTIONS);
    command.addAll(options);
    List<String> lines = new ArrayList<>();
    boolean hasSucceeded = Toolchain.run(command, work, lines::add);
    Path log = Files.write(work.resolve("builder.log"), lines);
    try (Stream<Path> made = Files.walk(work)) {
      List<String> errors =
          lines.stream().dropWhile(it -> !it.matches("(Fatal e|E)rror.*|> .*")).limit(20).toList();
      return made.filter(it -> hasSucceeded && it.endsWith("enclave.o"))
          .findFirst()
          .orElseThrow(() ->
              new BuildFailure(
                  "Native Image cannot compile enclave \""
                      + name
                      + "\"; its log is "
                      + log
                      + "\n"
                      + String.join("\n", errors)));
    }
  }

  private static void removeUnused(Path images) throws IOException {
    long oldest = Instant.now().minus(KEPT_UNUSED).toEpochMilli();
    try (Stream<Path> all = Files.list(images)) {
      for (Path image : all.filter(it -> it.toFile().lastModified() < oldest).toList()) {
        Files.deleteIfExists(image);
      }
    }
  }

  private String key() throws IOException {
    SortedMap<String, byte[]> all = new TreeMap<>(classes);
    all.put(
        "/settings",
        List.of(OPTIONS, options, settings).toString().getBytes(StandardCharsets.UTF_8));
    all.put("/builder", Files.readAllBytes(toolchain.folder().resolve("builder.sha256")));
    for (int i = 0; i < libraries.size(); i++) {
      String prefix = "/" + i + "/";
      Archive.read(libraries.get(i))
          .files()
          .forEach((file, bytes) -> all.put(prefix + file, bytes));
    }
    try {
      MessageDigest digest = MessageDigest.getInstance("SHA-256");
      all.forEach((file, bytes) -> {
        digest.update((file + "\0" + bytes.length + "\0").getBytes(StandardCharsets.UTF_8));
        digest.update(bytes);
      });
      return HexFormat.of().formatHex(digest.digest());
    } catch (NoSuchAlgorithmException impossible) {
      throw new AssertionError(impossible);
    }
  }
}
