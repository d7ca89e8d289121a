package dev.cleave.analysis;

import dev.cleave.program.Member;
import dev.cleave.program.Program;
import dev.cleave.program.Shape;
import dev.cleave.program.Side;
import dev.cleave.program.Unit;
import dev.cleave.wire.ContainerForm;
import dev.cleave.wire.ValueForm;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.FieldNode;

/** Which types can cross a boundary, and why the others cannot. */
public final class Rules {
  /** A field that a copy has. */
  record Field(Unit owner, FieldNode node, Shape shape) {}

  private final Program program;

  public Rules(Program program) {
    this.program = program;
  }

  /** The reason that no value of this shape can cross the boundary of that enclave, if any. */
  Optional<String> fault(Shape shape, Side enclave) {
    return fault(shape, enclave, new HashSet<>());
  }

  private Optional<String> fault(Shape shape, Side enclave, Set<Shape> assumed) {
    if (shape.isPrimitive() || shape.equals(Shape.OBJECT) || !assumed.add(shape)) {
      return Optional.empty();
    }
    if (shape.isArray() || !containers(shape).isEmpty()) {
      return first(shape.arguments().stream().map(it -> fault(it, enclave, assumed)));
    }
    Unit unit = program.find(shape.raw()).orElse(null);
    if (unit == null) {
      return Optional.of(shape + " is not on the class path");
    }
    Side side = program.side(unit);
    if (side.isEnclave() && !side.equals(enclave)) {
      return Optional.of(unit + " is " + side);
    }
    if (!side.isNeutral()) {
      return proxyFault(unit);
    }
    if (unit.isInterface() || unit.isEnum() || isFailure(unit) || !values(shape).isEmpty()) {
      return Optional.empty();
    }
    if (unit.isConcrete() || unit.isPlatform()) {
      return copyFault(unit, shape, enclave, assumed);
    }
    boolean hasUsableSubclass =
        program.subtypes(unit).stream()
            .filter(Unit::isConcrete)
            .map(it -> program.generics.ofSubtype(it, shape))
            .anyMatch(it -> fault(it, enclave, new HashSet<>(assumed)).isEmpty());
    return hasUsableSubclass
        ? Optional.empty()
        : Optional.of(unit + " is abstract, and none of its subclasses can cross");
  }

  /** The reason that objects of exactly this class cannot be copied, if any. */
  Optional<String> copyFault(Unit unit, Shape shape, Side enclave) {
    return copyFault(unit, shape, enclave, new HashSet<>(Set.of(shape)));
  }

  private Optional<String> copyFault(Unit unit, Shape shape, Side enclave, Set<Shape> assumed) {
    if (unit.isPlatform()) {
      return Optional.of(unit + " is a class of the JDK's that Cleave cannot copy");
    }
    if (unit.isLocal() && !unit.isRecord()) {
      return Optional.of(unit + " is anonymous or local");
    }
    Unit base = platformBase(unit);
    if (base == null
        || !(base == program.get(Object.class) || unit.isRecord() || isFailure(unit))) {
      return Optional.of(unit + " extends " + (base == null ? "a class that is missing" : base));
    }
    return first(
        fields(unit, shape).stream()
            .map(field ->
                fault(field.shape(), enclave, assumed)
                    .map(why ->
                        "in the field " + field.owner() + "." + field.node().name + ", " + why)));
  }

  /** The reason that a class with a side can have no proxies, if any. */
  public Optional<String> proxyFault(Unit unit) {
    for (Unit base : program.lineage(unit)) {
      if (base.isPlatform()) {
        return base == program.get(Object.class)
            ? Optional.empty()
            : Optional.of(unit + " extends " + base + ", so it can have no proxy");
      }
      if (program.side(base).isNeutral() && !isStateless(base)) {
        return Optional.of(
            unit
                + " extends "
                + base
                + ", which is neutral, and has fields or a constructor that does something");
      }
    }
    return Optional.of(unit + " extends a class that is missing");
  }

  /** A proxy runs this class's constructor too, and would have empty copies of its fields. */
  private static boolean isStateless(Unit unit) {
    int stepsOfEmptyConstructor = 3;
    return unit.node().fields.stream().allMatch(it -> (it.access & Opcodes.ACC_STATIC) != 0)
        && unit.method("<init>", "()V")
            .filter(it -> !it.has(Opcodes.ACC_PRIVATE))
            .map(it ->
                Arrays.stream(it.node().instructions.toArray())
                    .filter(step -> step.getOpcode() >= 0)
                    .count())
            .equals(Optional.of((long) stepsOfEmptyConstructor));
  }

  /** Those of its superclasses come first. */
  List<Field> fields(Unit unit, Shape shape) {
    return program.lineage(unit).reversed().stream()
        .filter(owner -> !owner.isPlatform())
        .flatMap(owner ->
            owner.copiedFields().stream()
                .map(it -> new Field(owner, it, program.generics.ofField(owner, it, shape))))
        .toList();
  }

  List<Class<?>> values(Shape shape) {
    return within(ValueForm.types(), shape);
  }

  List<Class<?>> containers(Shape shape) {
    return within(ContainerForm.types(), shape);
  }

  private List<Class<?>> within(List<Class<?>> types, Shape shape) {
    return types.stream().filter(it -> program.isSubtype(Type.getType(it), shape.raw())).toList();
  }

  boolean isFailure(Unit unit) {
    return program.isSubtype(unit, Throwable.class);
  }

  /** The nearest of its superclasses that is the platform's, or null if one before is missing. */
  public Unit platformBase(Unit unit) {
    return program.lineage(unit).stream().filter(Unit::isPlatform).findFirst().orElse(null);
  }

  /** The constructor of an exception of the JDK's that best takes a message and little else. */
  public Optional<Member> failureConstructor(Unit unit) {
    return unit.methods()
        .filter(
            it -> it.isConstructor() && it.has(Opcodes.ACC_PUBLIC) && unit.has(Opcodes.ACC_PUBLIC))
        .filter(it -> parameters(it).allMatch(this::canSupply))
        .min(
            Comparator.comparing((Member it) -> parameters(it).noneMatch(Rules::isText))
                .thenComparing(it -> parameters(it).count())
                .thenComparing(Member::descriptor, Comparator.reverseOrder()));
  }

  /** Whether a parameter of this type is given the message. */
  public static boolean isText(Type type) {
    return Stream.of(String.class, CharSequence.class, Object.class)
        .map(Type::getType)
        .anyMatch(type::equals);
  }

  private boolean canSupply(Type type) {
    return isText(type)
        || type.equals(Type.INT_TYPE)
        || program
            .find(type)
            .filter(it -> isFailure(it) && it.isConcrete())
            .flatMap(it -> it.method("<init>", "()V"))
            .filter(it -> it.has(Opcodes.ACC_PUBLIC))
            .isPresent();
  }

  private static Stream<Type> parameters(Member method) {
    return Arrays.stream(Type.getArgumentTypes(method.descriptor()));
  }

  private static Optional<String> first(Stream<Optional<String>> faults) {
    return faults.flatMap(Optional::stream).findFirst();
  }
}
