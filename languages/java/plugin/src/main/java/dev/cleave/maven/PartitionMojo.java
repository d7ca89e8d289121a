package dev.cleave.maven;

import dev.cleave.analysis.Sources;
import dev.cleave.build.BuildFailure;
import dev.cleave.build.Partition;
import dev.cleave.build.Toolchain;
import dev.cleave.host.Native;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipFile;
import org.apache.maven.artifact.Artifact;
import org.apache.maven.plugin.AbstractMojo;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.plugins.annotations.LifecyclePhase;
import org.apache.maven.plugins.annotations.Mojo;
import org.apache.maven.plugins.annotations.Parameter;
import org.apache.maven.plugins.annotations.ResolutionScope;
import org.apache.maven.project.MavenProject;
import org.objectweb.asm.ClassTooLargeException;
import org.objectweb.asm.MethodTooLargeException;

/** Replaces the project's jar with one whose trusted classes are in enclaves. */
@Mojo(
    name = "partition",
    defaultPhase = LifecyclePhase.PACKAGE,
    requiresDependencyResolution = ResolutionScope.COMPILE_PLUS_RUNTIME,
    threadSafe = true)
public final class PartitionMojo extends AbstractMojo {
  @Parameter(defaultValue = "${project}", readonly = true)
  private MavenProject project;

  @Parameter(defaultValue = "${plugin.artifacts}", readonly = true)
  private List<Artifact> ownArtifacts;

  /** Puts the whole program in one enclave, whatever its annotations. */
  @Parameter(property = "cleave.whole")
  private boolean whole;

  /** For each class or package that uses reflection in an enclave, the classes that it may find. */
  @Parameter private Map<String, String> reflection = Map.of();

  /** The limits and permissions, in place of the cleave.toml beside the pom. */
  @Parameter(property = "cleave.settings")
  private File settings;

  /** Compiles sooner, to slower code. */
  @Parameter(property = "cleave.quick")
  private boolean quick;

  /** Makes enclaves that keep no secret: they show their crashes, and debuggers can enter them. */
  @Parameter(property = "cleave.debug")
  private boolean debug;

  /** Only looks for errors, and leaves no jar. */
  @Parameter(property = "cleave.check")
  private boolean check;

  /** Leaves the plain jar, which protects nothing. */
  @Parameter(property = "cleave.skip")
  private boolean skip;

  /** The {@code cleave} command: a name in PATH, or a file. */
  @Parameter(property = "cleave.command", defaultValue = "cleave")
  private String command;

  /** Where the compiler and its results are kept. The default is in XDG_CACHE_HOME. */
  @Parameter(property = "cleave.cache")
  private File cache;

  @Override
  public void execute() throws MojoFailureException {
    File artifact = project.getArtifact().getFile();
    if (artifact == null || !artifact.getName().endsWith(".jar")) {
      throw new MojoFailureException(
          "there is no jar to partition; run `mvn package` on a project that makes one");
    }
    try {
      Path jar = artifact.toPath();
      Path work = Path.of(project.getBuild().getDirectory(), "cleave");
      Path plain = setAside(jar, work);
      if (skip) {
        getLog().warn("The jar is not partitioned, and protects nothing");
        Files.move(plain, jar, StandardCopyOption.REPLACE_EXISTING);
      } else {
        partition(plain, work, jar);
      }
    } catch (BuildFailure | IOException | UncheckedIOException failure) {
      throw new MojoFailureException(
          failure instanceof BuildFailure ? failure.getMessage() : failure.toString());
    } catch (MethodTooLargeException | ClassTooLargeException failure) {
      throw new MojoFailureException(
          "too many methods or types cross one boundary; the limit is about 5,000 of each",
          failure);
    }
  }

  /**
   * So that a build which fails leaves no plain jar to be taken for a protected one. The jar is
   * already partitioned if Maven has found it up to date.
   */
  private static Path setAside(Path jar, Path work) throws BuildFailure, IOException {
    Path plain = Files.createDirectories(work).resolve("unpartitioned");
    boolean isPartitioned;
    try (ZipFile file = new ZipFile(jar.toFile())) {
      isPartitioned = file.getEntry(Native.LIBRARY) != null;
    }
    if (!isPartitioned) {
      return Files.move(jar, plain, StandardCopyOption.REPLACE_EXISTING);
    }
    Files.delete(jar);
    if (!Files.exists(plain)) {
      throw new BuildFailure(plain + " has been removed; build again");
    }
    return plain;
  }

  private void partition(Path plain, Path work, Path jar) throws BuildFailure, IOException {
    List<Path> classPath = new ArrayList<>(List.of(plain));
    for (Artifact dependency : project.getArtifacts()) {
      boolean isShipped = !Artifact.SCOPE_PROVIDED.equals(dependency.getScope());
      if (isShipped
          && dependency.getArtifactHandler().isAddedToClasspath()
          && !isRuntime(dependency)) {
        classPath.add(dependency.getFile().toPath());
      }
    }
    Path base = project.getBasedir().toPath();
    Sources sources =
        new Sources(base, project.getCompileSourceRoots().stream().map(base::resolve).toList());
    Partition partition = new Partition(classPath, sources, whole, reflection);
    partition.check(getLog()::error);
    if (check) {
      return;
    }
    List<Path> graal =
        ownArtifacts.stream()
            .filter(it -> it.getGroupId().startsWith("org.graalvm."))
            .map(it -> it.getFile().toPath())
            .sorted()
            .toList();
    Path runtime =
        ownArtifacts.stream()
            .filter(PartitionMojo::isRuntime)
            .findFirst()
            .orElseThrow()
            .getFile()
            .toPath();
    Toolchain toolchain = Toolchain.setUp(command, cache(), graal, runtime, getLog()::info);
    List<String> link = new ArrayList<>(debug ? List.of("--debug") : List.of());
    if (settings != null) {
      link.add("--settings=" + settings);
    }
    Partition.Options options =
        new Partition.Options(quick ? List.of("-H:Optimize=b") : List.of(), link);
    partition.build(toolchain, options, base, work, jar, getLog()::info);
  }

  private static boolean isRuntime(Artifact artifact) {
    return artifact.getGroupId().equals("dev.cleave") && artifact.getArtifactId().equals("cleave");
  }

  private Path cache() {
    String home = System.getenv().getOrDefault("XDG_CACHE_HOME", "");
    Path usual =
        home.startsWith("/") ? Path.of(home) : Path.of(System.getProperty("user.home"), ".cache");
    return cache != null ? cache.toPath() : usual.resolve("cleave/java");
  }
}
