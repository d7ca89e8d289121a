package dev.cleave.analysis;

import dev.cleave.program.Member;
import dev.cleave.program.Unit;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.LineNumberNode;

/** Finds things in the source. A class file has lines for code, but none for declarations. */
public final class Sources {
  private final Path project;
  private final List<Path> roots;
  private final Map<Path, List<String>> texts = new HashMap<>();

  public Sources(Path project, List<Path> roots) {
    this.project = project;
    this.roots = roots;
  }

  Place of(Site site) {
    return place(site.method().owner(), site.line(), IntStream.of(site.line()), "\\S");
  }

  Place of(Unit unit) {
    return place(
        unit,
        0,
        linesFrom(unit, 1),
        "\\b(class|interface|enum|record)\\s+" + simpleName(unit) + "\\b");
  }

  Place of(Unit owner, FieldNode field) {
    return place(
        owner,
        0,
        linesFrom(owner, of(owner).line()),
        "(?<=[\\w>\\],] )" + Pattern.quote(field.name) + "\\s*[=;,)]");
  }

  /** The nearest line with its name, at or above its first statement. */
  Place of(Member method) {
    Unit owner = method.owner();
    String name = method.isConstructor() ? simpleName(owner) : Pattern.quote(method.name());
    String pattern = "(?<![\\w.])" + name + "\\s*[({]";
    int first =
        Arrays.stream(method.node().instructions.toArray())
            .filter(LineNumberNode.class::isInstance)
            .mapToInt(node -> ((LineNumberNode) node).line)
            .findFirst()
            .orElse(0);
    return first == 0
        ? place(owner, 0, linesFrom(owner, of(owner).line()), pattern)
        : place(
            owner, first, IntStream.iterate(first, line -> line > 0, line -> line - 1), pattern);
  }

  /** The text of a place's line, if its file is at hand. */
  Optional<String> excerpt(Place place) {
    return read(project.resolve(place.file())).stream()
        .skip(Math.max(0, place.line() - 1))
        .limit(place.line() == 0 ? 0 : 1)
        .findFirst();
  }

  private Place place(Unit unit, int otherwise, IntStream lines, String pattern) {
    Path file = fileOf(unit);
    List<String> text = read(file);
    String name = (file.startsWith(project) ? project.relativize(file) : file).toString();
    Pattern wanted = Pattern.compile(pattern);
    for (int line : lines.filter(it -> 0 < it && it <= text.size()).toArray()) {
      Matcher found = wanted.matcher(text.get(line - 1));
      if (found.find() && !text.get(line - 1).matches("\\s*(/?\\*|//).*")) {
        return new Place(project.toString(), name, line, found.start() + 1);
      }
    }
    return new Place(project.toString(), name, otherwise, 1);
  }

  private IntStream linesFrom(Unit unit, int first) {
    return IntStream.rangeClosed(first, read(fileOf(unit)).size());
  }

  private Path fileOf(Unit unit) {
    String folder = unit.name.substring(0, unit.name.lastIndexOf('/') + 1);
    String source = unit.node().sourceFile;
    Path name = Path.of(source == null ? unit.name + ".class" : folder + source);
    return roots.stream()
        .map(root -> root.resolve(name))
        .filter(Files::isRegularFile)
        .findFirst()
        .orElse(name);
  }

  private List<String> read(Path file) {
    return texts.computeIfAbsent(
        file,
        _ -> {
          try {
            return file.isAbsolute()
                    && file.toString().endsWith(".java")
                    && Files.isRegularFile(file)
                ? new String(Files.readAllBytes(file), StandardCharsets.UTF_8).lines().toList()
                : List.of();
          } catch (IOException cause) {
            throw new UncheckedIOException(cause);
          }
        });
  }

  private static String simpleName(Unit unit) {
    return Pattern.quote(unit.name.replaceFirst(".*[/$]\\d*", ""));
  }
}
