package dev.cleave.build;

import dev.cleave.analysis.Analysis;
import dev.cleave.analysis.Boundary;
import dev.cleave.analysis.Sources;
import dev.cleave.emit.Launcher;
import dev.cleave.program.Archive;
import dev.cleave.program.Member;
import dev.cleave.program.Program;
import dev.cleave.program.Unit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.jar.Attributes;
import org.objectweb.asm.Opcodes;

/** The steps from a plain jar to a partitioned one. */
public final class Partition {
  private static final int MOST_ENCLAVES = 255;

  public final Analysis analysis;
  private final String mainClass;

  /** The class path starts with the project's own jar or classes, and lacks Cleave's. */
  public Partition(
      List<Path> classPath, Sources sources, boolean isWhole, Map<String, String> reflection)
      throws BuildFailure, IOException {
    List<Archive> archives = new ArrayList<>();
    for (Path path : classPath) {
      archives.add(Archive.read(path));
    }
    Program program = new Program(archives, isWhole);
    String named =
        HostJar.manifestOf(archives.getFirst())
            .getMainAttributes()
            .getValue(Attributes.Name.MAIN_CLASS);
    named = Objects.requireNonNullElse(named, "").strip().replace('.', '/');
    mainClass = isWhole ? addLauncher(program, named) : named;
    analysis = new Analysis(program, mainClass, sources, reflection);
  }

  private static String addLauncher(Program program, String mainClass)
      throws BuildFailure, IOException {
    Unit unit = program.find(mainClass).orElse(null);
    Member main = unit == null ? null : program.mainOf(unit).orElse(null);
    if (main == null) {
      throw new BuildFailure(
          "a whole program needs a Main-Class that `java` can start; set <mainClass> in the"
              + " manifest of maven-jar-plugin");
    }
    if (!main.has(Opcodes.ACC_PUBLIC)
        && !Program.packageOf(main.owner()).equals(Program.packageOf(unit))) {
      throw new BuildFailure(unit + " inherits " + main + " from another package; make it public");
    }
    String launcher = Program.launcherOf(mainClass);
    program.add(
        launcher + ".class", Launcher.of(unit, main), Unit.Origin.PROGRAM, program.own.getFirst());
    return launcher;
  }

  /** Ends the build unless it has something to protect, and no errors. */
  public void check(Consumer<String> errors) throws BuildFailure {
    int count = analysis.diagnostics.count();
    if (count > 0) {
      analysis.diagnostics.lines().forEach(errors);
      throw new BuildFailure(
          "the program cannot be partitioned: see the "
              + (count == 1 ? "error" : count + " errors")
              + " above");
    }
    if (analysis.boundaries.isEmpty()) {
      throw new BuildFailure(
          "the host calls no @Trusted class, so nothing would be protected; annotate one, or set"
              + " <whole>true</whole>");
    }
    if (analysis.boundaries.size() > MOST_ENCLAVES) {
      throw new BuildFailure("a program can have up to " + MOST_ENCLAVES + " enclaves");
    }
  }

  /** The options are for Native Image, and for {@code cleave cc}. */
  public record Options(List<String> compile, List<String> link) {}

  public void build(
      Toolchain toolchain, Options options, Path project, Path work, Path jar, Consumer<String> log)
      throws BuildFailure, IOException {
    Files.createDirectories(work);
    Library library = new Library(toolchain, analysis);
    for (Boundary boundary : analysis.boundaries) {
      NativeImage image = new NativeImage(toolchain, analysis, boundary, options.compile());
      library.add(boundary, image.compile(work.resolve("enclave-" + boundary.side.enclave()), log));
    }
    byte[] linked = library.link(project, work, options.link(), log);
    new HostJar(analysis, toolchain.runtime(), linked).write(jar, mainClass);
  }
}
