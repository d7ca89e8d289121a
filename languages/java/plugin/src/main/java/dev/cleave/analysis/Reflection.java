package dev.cleave.analysis;

import dev.cleave.program.Archive;
import dev.cleave.program.Member;
import dev.cleave.program.Unit;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** What an enclave looks up by name as it runs, and so must be told of when it is built. */
public final class Reflection {
  private static final Pattern REFLECTIVE =
      Pattern.compile(
          "java/lang/Class\\.(forName|newInstance|get(Declared)?(Method|Field|Constructor)s?|getRecordComponents)"
              + "|java/lang/ClassLoader\\.loadClass|java/util/ServiceLoader\\.load.*"
              + "|java/lang/reflect/Proxy\\.newProxyInstance"
              + "|java/lang/invoke/MethodHandles\\$Lookup\\.find(Class|Constructor|Special|Static|Virtual)"
              + "|java/io/ObjectInputStream\\.readObject|java/io/ObjectOutputStream\\.writeObject");
  private static final Pattern READS_RESOURCES =
      Pattern.compile(
          "java/lang/Class(Loader)?\\.get(System)?Resource.*|java/util/ServiceLoader\\.load.*"
              + "|java/util/ResourceBundle\\.getBundle");

  private final Analysis analysis;
  private final Reach inside;

  public Reflection(Analysis analysis, Boundary boundary) {
    this.analysis = analysis;
    this.inside = boundary.inside;
  }

  /** The classes that the enclave's reflection may find. */
  public SortedSet<Unit> targets() {
    SortedSet<Unit> targets = new TreeSet<>();
    for (Reach.PlatformCall call : calls(REFLECTIVE)) {
      for (String listed : settings(call.site().method().owner())) {
        for (String name :
            Arrays.stream(listed.split("[,\\s]+")).filter(it -> !it.isEmpty()).toList()) {
          analysis
              .program
              .find(name.replace('.', '/'))
              .filter(unit -> !analysis.program.side(unit).isRemoteFrom(inside.side))
              .ifPresentOrElse(targets::add, () -> refuseTarget(name));
        }
      }
    }
    return targets;
  }

  /** The jars whose code reads resources inside, and which therefore take theirs along. */
  public List<Archive> archivesWithResources() {
    return calls(READS_RESOURCES).stream()
        .map(call -> call.site().method().owner().archive)
        .distinct()
        .toList();
  }

  void check() {
    for (Reach.PlatformCall call : calls(REFLECTIVE)) {
      Unit caller = call.site().method().owner();
      if (settings(caller).isEmpty()) {
        String key = caller.toString().replaceFirst("\\$.*", "");
        List<Diagnostics.Remark> trail = analysis.trail(inside, call.site());
        analysis.diagnostics.error(
            analysis.sources.of(call.site()),
            "enclave \""
                + inside.side.enclave()
                + "\" uses reflection with no configuration: "
                + call.method(),
            trail.subList(1, trail.size()),
            "list the classes that it may find in the plugin's configuration, as in <reflection><"
                + key
                + ">some.Class</"
                + key
                + "></reflection>; the list can be empty");
      }
    }
  }

  private void refuseTarget(String name) {
    analysis.diagnostics.error(
        new Place("", "pom.xml", 0, 0),
        "<reflection> names "
            + name
            + ", which is not a class that enclave \""
            + inside.side.enclave()
            + "\" can have",
        List.of(),
        "write a neutral or trusted class of the class path as Class.getName does");
  }

  /** The lists of each setting for this class, or for a class or package round it. */
  private List<String> settings(Unit caller) {
    return analysis.reflection.entrySet().stream()
        .filter(it -> (caller.toString().replace('$', '.') + ".").startsWith(it.getKey() + "."))
        .map(Map.Entry::getValue)
        .map(listed -> listed == null ? "" : listed)
        .toList();
  }

  private List<Reach.PlatformCall> calls(Pattern pattern) {
    return inside.platformCalls.stream()
        .filter(call -> pattern.matcher(nameOf(call.method())).matches())
        .toList();
  }

  private static String nameOf(Member method) {
    return method.owner().name + "." + method.name();
  }
}
