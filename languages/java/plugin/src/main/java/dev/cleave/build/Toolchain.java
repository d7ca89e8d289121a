package dev.cleave.build;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The {@code cleave} command, and the Native Image builder that is set up beside it. */
public record Toolchain(Path cleave, Path cache, Path folder, Path runtime) {
  /** Makes what is not in the cache yet. {@code graal} is the builder's jars. */
  public static Toolchain setUp(
      String command, Path cache, List<Path> graal, Path runtime, Consumer<String> log)
      throws BuildFailure, IOException {
    if (!System.getProperty("os.name").equals("Linux")
        || !System.getProperty("os.arch").equals("amd64")) {
      throw new BuildFailure(
          "enclaves are built on x86-64 Linux; -Dcleave.skip builds a plain jar");
    }
    Path cleave = find(command).toRealPath();
    Path script = cleave.getParent().resolveSibling("lib/cleave/java/set-up");
    if (!Files.isExecutable(script)) {
      throw new BuildFailure(script + " is missing; run `make java` where Cleave was built");
    }
    List<String> printed = new ArrayList<>();
    List<Object> setUp =
        List.of(script, cache, joined(graal), runtime, System.getProperty("java.home"));
    if (!run(
        setUp,
        cache.getRoot(),
        line ->
            (line.startsWith(cache.toString()) ? (Consumer<String>) printed::add : log)
                .accept(line))) {
      throw new BuildFailure("cannot set up the compiler for enclaves in " + cache + "; see above");
    }
    return new Toolchain(cleave, cache, Path.of(printed.getLast()), runtime);
  }

  private static Path find(String command) throws BuildFailure {
    String path = System.getenv().getOrDefault("PATH", "");
    Stream<Path> places =
        command.contains("/")
            ? Stream.of(Path.of(command))
            : Stream.of(path.split(File.pathSeparator)).map(folder -> Path.of(folder, command));
    return places
        .filter(it -> Files.isRegularFile(it) && Files.isExecutable(it))
        .findFirst()
        .orElseThrow(() ->
            new BuildFailure(
                "there is no command `"
                    + command
                    + "`; put it in PATH, or name it with -Dcleave.command=FILE"));
  }

  static String joined(List<Path> classPath) {
    return classPath.stream().map(Path::toString).collect(Collectors.joining(File.pathSeparator));
  }

  /** Returns whether it succeeded. Both of its streams go to {@code log}. */
  static boolean run(List<Object> command, Path folder, Consumer<String> log) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(command.stream().map(Object::toString).toList());
    // The JVM's options for Maven would change what the builder makes.
    builder
        .environment()
        .keySet()
        .removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
    Process process = builder.directory(folder.toFile()).redirectErrorStream(true).start();
    try {
      process.getOutputStream().close();
      process.inputReader(StandardCharsets.UTF_8).lines().forEach(log);
      return process.onExit().join().exitValue() == 0;
    } finally {
      process.destroy();
    }
  }
}
