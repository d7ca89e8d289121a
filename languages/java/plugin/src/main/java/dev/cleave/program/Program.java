package dev.cleave.program;

import dev.cleave.Neutral;
import dev.cleave.Trusted;
import dev.cleave.Untrusted;
import dev.cleave.program.Unit.Origin;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** All the classes that a program has, how they are related, and where each lives. */
public final class Program {
  private static final String LAUNCHER = "$CleaveLauncher";

  public final Generics generics = new Generics(this);

  /** The project's first, and then the dependencies that use Cleave's annotations. */
  public final List<Archive> own = new ArrayList<>();

  public final List<Archive> libraries = new ArrayList<>();
  public final boolean isWhole;
  private final SortedMap<String, Unit> units = new TreeMap<>();
  private final Map<String, Optional<Unit>> platform = new HashMap<>();
  private final Map<Unit, Set<Unit>> supertypes = new HashMap<>();
  private final Map<Unit, List<Unit>> subtypes = new HashMap<>();
  private final Map<Unit, Side> sides = new HashMap<>();

  /** The archives are in the order of the class path, with the project's first. */
  public Program(List<Archive> archives, boolean isWhole) throws IOException {
    this.isWhole = isWhole;
    for (Archive archive : archives) {
      boolean isOwn =
          own.isEmpty() || archive.files().values().stream().anyMatch(Program::namesSide);
      (isOwn ? own : libraries).add(archive);
      for (Map.Entry<String, byte[]> file : archive.files().entrySet()) {
        add(file.getKey(), file.getValue(), isOwn ? Origin.PROGRAM : Origin.LIBRARY, archive);
      }
    }
  }

  /** The class that the build adds to a whole program, as its only trusted one. */
  public static String launcherOf(String mainClass) {
    return mainClass + LAUNCHER;
  }

  private static boolean namesSide(byte[] file) {
    String text = new String(file, StandardCharsets.ISO_8859_1);
    return Stream.of(Trusted.class, Untrusted.class, Neutral.class)
        .anyMatch(annotation -> text.contains(Type.getDescriptor(annotation)));
  }

  /** Adds a file if it is a class, unless an earlier archive has that class. */
  public void add(String name, byte[] bytes, Origin origin, Archive archive) throws IOException {
    if (!Archive.isClass(name) || name.endsWith("module-info.class")) {
      return;
    }
    Unit unit;
    try {
      unit = new Unit(bytes, origin, archive);
    } catch (IllegalArgumentException | IndexOutOfBoundsException cause) {
      throw new IOException("cannot read " + name + " in " + archive.path() + ": " + cause, cause);
    }
    if (name.equals(unit.name + ".class")) {
      units.putIfAbsent(unit.name, unit);
    } else if (origin == Origin.PROGRAM && name.startsWith("META-INF/versions/")) {
      throw new IOException(
          archive.path() + " has " + name + ", but a multi-release jar cannot be partitioned");
    }
  }

  public Stream<Unit> ownClasses() {
    return units.values().stream().filter(unit -> unit.origin == Origin.PROGRAM);
  }

  /** The classes of libraries that extend one with a side, and so would have one themselves. */
  public Stream<Unit> strays() {
    return units.values().stream()
        .filter(unit -> unit.origin == Origin.LIBRARY)
        .filter(unit ->
            superclass(unit)
                .filter(it -> it.origin == Origin.PROGRAM && !side(it).isNeutral())
                .isPresent());
  }

  /** Libraries often refer to classes that are not there. */
  public Optional<Unit> find(String name) {
    Unit unit = units.get(name);
    return unit != null ? Optional.of(unit) : platform.computeIfAbsent(name, Program::loadPlatform);
  }

  public Optional<Unit> find(Type type) {
    return type.getSort() == Type.OBJECT ? find(type.getInternalName()) : Optional.empty();
  }

  public Unit get(Class<?> type) {
    return find(Type.getType(type)).orElseThrow();
  }

  private static Optional<Unit> loadPlatform(String name) {
    ClassLoader loader =
        name.startsWith("dev/cleave/")
            ? Trusted.class.getClassLoader()
            : ClassLoader.getPlatformClassLoader();
    try (InputStream file = loader.getResourceAsStream(name + ".class")) {
      return file == null
          ? Optional.empty()
          : Optional.of(new Unit(file.readAllBytes(), Origin.PLATFORM, null));
    } catch (IOException cause) {
      throw new UncheckedIOException(cause);
    }
  }

  public Optional<Unit> superclass(Unit unit) {
    return Optional.ofNullable(unit.superName).flatMap(this::find);
  }

  /** The class itself, and then its superclasses. */
  public List<Unit> lineage(Unit unit) {
    return Stream.iterate(Optional.of(unit), Optional::isPresent, it -> superclass(it.get()))
        .map(Optional::get)
        .toList();
  }

  Stream<Unit> parents(Unit unit) {
    return Stream.concat(Stream.ofNullable(unit.superName), unit.interfaces.stream())
        .flatMap(name -> find(name).stream());
  }

  /** Itself included. */
  public Set<Unit> supertypes(Unit unit) {
    Set<Unit> all = supertypes.get(unit);
    if (all == null) {
      all = new LinkedHashSet<>(List.of(unit));
      for (Unit parent : parents(unit).toList()) {
        all.addAll(supertypes(parent));
      }
      supertypes.put(unit, all);
    }
    return all;
  }

  /** Itself included. Those of the platform's types are looked for only in the program. */
  public List<Unit> subtypes(Unit base) {
    return subtypes.computeIfAbsent(
        base,
        _ ->
            (base.origin == Origin.LIBRARY ? units.values().stream() : ownClasses())
                .filter(unit -> supertypes(unit).contains(base))
                .toList());
  }

  public boolean isSubtype(Unit unit, Class<?> base) {
    return supertypes(unit).contains(get(base));
  }

  public boolean isSubtype(Type type, Type base) {
    if (type.equals(base) || base.equals(Shape.OBJECT.raw()) && type.getSort() >= Type.ARRAY) {
      return true;
    }
    if (type.getSort() == Type.ARRAY && base.getSort() == Type.ARRAY) {
      return isSubtype(Shape.of(type).argument(0).raw(), Shape.of(base).argument(0).raw());
    }
    return find(type).flatMap(unit -> find(base).filter(supertypes(unit)::contains)).isPresent();
  }

  /** The declaration that an instruction names. */
  public Optional<Member> resolve(Unit owner, String name, String descriptor) {
    return Stream.concat(lineage(owner).stream(), supertypes(owner).stream())
        .flatMap(unit -> unit.method(name, descriptor).stream())
        .findFirst();
  }

  /** The method that {@code java} would start this class by, static or not (JLS 12.1.4). */
  public Optional<Member> mainOf(Unit unit) {
    return Stream.of("([Ljava/lang/String;)V", "()V")
        .flatMap(descriptor -> resolve(unit, "main", descriptor).stream())
        .filter(it -> !it.has(Opcodes.ACC_PRIVATE))
        .filter(it -> it.isVirtual() || it.owner() == unit || !it.owner().isInterface())
        .findFirst()
        .filter(it -> !it.isVirtual() || launchConstructor(unit).isPresent());
  }

  /** What makes the object whose {@code main} is not static. */
  public Optional<Member> launchConstructor(Unit unit) {
    return unit.method("<init>", "()V")
        .filter(it -> unit.isConcrete() && !it.has(Opcodes.ACC_PRIVATE));
  }

  /** What a virtual call can run on an object of that class. */
  public List<Member> dispatch(Unit receiver, String name, String descriptor) {
    List<Member> found = new ArrayList<>();
    for (Unit unit : lineage(receiver)) {
      // One that is package-private may not be overridden by those below it.
      int overridden = found.isEmpty() ? 0 : Opcodes.ACC_PUBLIC | Opcodes.ACC_PROTECTED;
      unit.method(name, descriptor)
          .filter(it -> it.isVirtual() && !it.has(overridden))
          .filter(
              it -> found.isEmpty() || !packageOf(unit).equals(packageOf(found.getFirst().owner())))
          .ifPresent(found::add);
    }
    if (found.isEmpty()) {
      List<Member> declared =
          supertypes(receiver).stream()
              .flatMap(unit -> unit.method(name, descriptor).stream())
              .filter(Member::isVirtual)
              .toList();
      declared.stream()
          .filter(it -> declared.stream().noneMatch(other -> overrides(other, it)))
          .forEach(found::add);
    }
    found.removeIf(it -> it.has(Opcodes.ACC_ABSTRACT));
    return found;
  }

  private boolean overrides(Member one, Member other) {
    return one.owner() != other.owner() && supertypes(one.owner()).contains(other.owner());
  }

  public static String packageOf(Unit unit) {
    return unit.name.substring(0, unit.name.lastIndexOf('/') + 1);
  }

  /** What its own annotations say. More than one is an error. */
  public List<Side> declaredSides(Unit unit) {
    List<Side> declared = new ArrayList<>();
    if (unit.origin != Origin.PROGRAM || isWhole && !unit.name.endsWith(LAUNCHER)) {
      return declared;
    }
    unit.annotation(Trusted.class)
        .map(it -> Side.inside(it.values == null ? "trusted" : (String) it.values.get(1)))
        .ifPresent(declared::add);
    unit.annotation(Untrusted.class).ifPresent(it -> declared.add(Side.HOST));
    unit.annotation(Neutral.class).ifPresent(it -> declared.add(Side.NEUTRAL));
    return declared;
  }

  /** Its own, or else its superclass's, or else that of the class which it is an inner one of. */
  public Side side(Unit unit) {
    if (unit.isPlatform()) {
      return Side.NEUTRAL;
    }
    Side side = sides.get(unit);
    if (side == null) {
      // A class can extend one that is inside it.
      sides.put(unit, Side.NEUTRAL);
      side =
          declaredSides(unit).stream()
              .findFirst()
              .or(() -> superclass(unit).map(this::side).filter(it -> !it.isNeutral()))
              .or(() -> unit.enclosing().flatMap(this::find).map(this::side))
              .orElse(Side.NEUTRAL);
      sides.put(unit, side);
    }
    return side;
  }
}
