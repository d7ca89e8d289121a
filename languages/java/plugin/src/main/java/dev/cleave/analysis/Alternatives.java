package dev.cleave.analysis;

import dev.cleave.Public;
import dev.cleave.program.Member;
import dev.cleave.program.Program;
import dev.cleave.program.Shape;
import dev.cleave.program.Side;
import dev.cleave.program.Unit;
import dev.cleave.wire.CannotCrossException;
import dev.cleave.wire.Form.Kind;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Works out the forms that a slot takes, from its type and from what the sender can have. */
final class Alternatives {
  private static final List<Class<?>> ARRAYS_OF_ANY =
      List.of(
          byte[].class,
          int[].class,
          long[].class,
          double[].class,
          float[].class,
          char[].class,
          short[].class,
          boolean[].class,
          String[].class,
          Object[].class);

  /** What the JDK or the runtime often throws. They keep their class though nobody names it. */
  private static final List<Class<?>> USUAL_FAILURES =
      List.of(
          ArithmeticException.class,
          ArrayIndexOutOfBoundsException.class,
          AssertionError.class,
          CannotCrossException.class,
          ClassCastException.class,
          Error.class,
          Exception.class,
          ExceptionInInitializerError.class,
          IllegalArgumentException.class,
          IllegalStateException.class,
          IndexOutOfBoundsException.class,
          NoClassDefFoundError.class,
          NoSuchElementException.class,
          NoSuchMethodError.class,
          NullPointerException.class,
          NumberFormatException.class,
          OutOfMemoryError.class,
          RuntimeException.class,
          StackOverflowError.class,
          Throwable.class,
          UnsatisfiedLinkError.class,
          UnsupportedOperationException.class,
          FileNotFoundException.class,
          IOException.class,
          UncheckedIOException.class,
          NoSuchFileException.class);

  private final Analysis analysis;
  private final Program program;
  private final Rules rules;
  private final Boundary boundary;

  Alternatives(Analysis analysis, Boundary boundary) {
    this.analysis = analysis;
    this.program = analysis.program;
    this.rules = analysis.rules;
    this.boundary = boundary;
  }

  List<FormPlan> of(SlotPlan slot) {
    Shape shape = slot.shape;
    if (shape.isArray()) {
      return List.of(array(shape, slot));
    }
    Unit base = program.find(shape.raw()).orElseThrow();
    if (rules.isFailure(base)) {
      return failures(base, slot);
    }
    List<FormPlan> forms = new ArrayList<>();
    for (Unit unit : subtypesFirst(candidates(base, slot))) {
      addClass(unit, program.generics.ofSubtype(unit, shape), slot, forms);
    }
    final int classes = forms.size();
    for (Class<?> value : rules.values(shape)) {
      forms.add(form(Kind.VALUE, Shape.of(value), slot));
    }
    for (Class<?> container : rules.containers(shape)) {
      List<Shape> elements =
          IntStream.range(0, container.getTypeParameters().length)
              .mapToObj(shape::argument)
              .toList();
      forms.add(form(Kind.CONTAINER, new Shape(Shape.of(container).raw(), elements), slot));
    }
    if (shape.equals(Shape.OBJECT)) {
      ARRAYS_OF_ANY.forEach(type -> forms.add(array(Shape.of(type), slot)));
    }
    if (base.isInterface() && base.node().permittedSubclasses == null && forms.size() == classes) {
      addInterface(base, slot, forms);
    }
    return forms;
  }

  private FormPlan form(Kind kind, Shape shape, SlotPlan slot) {
    return boundary.form(kind, shape, slot.direction, slot.place);
  }

  private FormPlan array(Shape shape, SlotPlan slot) {
    return form(shape.argument(0).isPrimitive() ? Kind.PRIMITIVES : Kind.ARRAY, shape, slot);
  }

  /**
   * Object stands for the classes that some signature names, and those that say they are neutral.
   */
  private Stream<Unit> candidates(Unit base, SlotPlan slot) {
    if (!slot.shape.equals(Shape.OBJECT)) {
      return Stream.concat(Stream.of(base), program.subtypes(base).stream())
          .filter(unit -> !(base.isInterface() && unit.isLocal() && !unit.isRecord()));
    }
    Stream<Unit> named =
        boundary.forms().stream()
            .filter(it ->
                it.kind == Kind.OBJECT
                    || it.direction == slot.direction
                        && (it.kind == Kind.FIELDS || it.kind == Kind.ENUM))
            .flatMap(it ->
                it.kind == Kind.OBJECT ? program.subtypes(it.unit).stream() : Stream.of(it.unit));
    return Stream.concat(
        named, program.ownClasses().filter(it -> program.declaredSides(it).contains(Side.NEUTRAL)));
  }

  private List<Unit> subtypesFirst(Stream<Unit> units) {
    return units
        .distinct()
        .sorted(
            Comparator.comparing((Unit it) -> -program.lineage(it).size()).thenComparing(it -> it))
        .toList();
  }

  private void addClass(Unit unit, Shape shape, SlotPlan slot, List<FormPlan> forms) {
    Reach sender = boundary.sender(slot.direction);
    Side side = program.side(unit);
    // Frameworks on the host make objects by reflection, so it may have any neutral class.
    boolean mayBeSent =
        sender.made.contains(unit) || side.isNeutral() && slot.direction == Direction.IN;
    if (side.isNeutral() && unit.isEnum()) {
      forms.add(form(Kind.ENUM, Shape.of(unit.type()), slot));
    } else if (!unit.isConcrete() || !mayBeSent || rules.isFailure(unit)) {
      return;
    } else if (side.equals(sender.side) && rules.proxyFault(unit).isEmpty()) {
      forms.add(form(Kind.OBJECT, Shape.of(unit.type()), slot));
    } else if (side.isNeutral() && rules.copyFault(unit, shape, boundary.side).isEmpty()) {
      forms.add(form(Kind.FIELDS, shape, slot));
    }
  }

  /** For lambdas and other objects whose classes have no form. */
  private void addInterface(Unit base, SlotPlan slot, List<FormPlan> forms) {
    Reach sender = boundary.sender(slot.direction);
    List<Unit> others =
        sender.made.stream()
            .filter(it ->
                program.supertypes(it).contains(base)
                    && !program.side(it).isRemoteFrom(sender.side))
            .filter(it ->
                forms.stream()
                    .noneMatch(form ->
                        program.lineage(it).contains(form.unit)
                            && (form.unit == it || form.kind != Kind.FIELDS)))
            .toList();
    if (others.isEmpty() && base.origin == Unit.Origin.PROGRAM) {
      return;
    }
    FormPlan face = form(Kind.INTERFACE, slot.shape, slot);
    forms.add(face);
    for (Unit supertype : program.supertypes(base)) {
      for (Member method :
          supertype.methods().filter(it -> supertype.isInterface() && it.isVirtual()).toList()) {
        // A default method runs on the proxy, unless the program overrides it.
        List<Member> inherited = program.dispatch(base, method.name(), method.descriptor());
        boolean isOverridden =
            others.stream()
                .filter(it -> it.origin == Unit.Origin.PROGRAM && !it.isInterface())
                .anyMatch(it ->
                    !program.dispatch(it, method.name(), method.descriptor()).equals(inherited));
        boolean isOfObject =
            program.get(Object.class).method(method.name(), method.descriptor()).isPresent();
        if (!isOfObject && (inherited.isEmpty() || isOverridden)) {
          Place place =
              supertype.origin == Unit.Origin.PROGRAM ? analysis.sources.of(method) : slot.place;
          boundary.crossing(method, face, slot.direction.reverse(), place);
        }
      }
    }
  }

  private List<FormPlan> failures(Unit base, SlotPlan slot) {
    SortedSet<Unit> known = new TreeSet<>(boundary.receiver(slot.direction).tested);
    known.add(base);
    USUAL_FAILURES.forEach(type -> known.add(program.get(type)));
    if (slot.declared != null) {
      known.addAll(slot.declared);
    }
    if (slot.direction == Direction.OUT) {
      boundary.inside.made.stream()
          .filter(it -> it.origin != Unit.Origin.LIBRARY)
          .forEach(known::add);
    }
    List<FormPlan> forms = new ArrayList<>();
    for (Unit unit : subtypesFirst(known.stream().filter(it -> canThrow(it, base, slot)))) {
      Kind kind = failureKind(unit, slot.direction);
      Shape shape = Shape.of(unit.type());
      String fault =
          unit.isPlatform() ? null : rules.copyFault(unit, shape, boundary.side).orElse(null);
      if (fault == null || kind == Kind.HIDDEN_FAILURE) {
        forms.add(form(kind, shape, slot));
      } else if (kind == Kind.PUBLIC_FAILURE) {
        Place place = analysis.sources.of(unit);
        analysis.diagnostics.error(
            place,
            unit + " is marked @Public, but cannot cross",
            List.of(new Diagnostics.Remark(place, fault)),
            "make that field transient, or change its type");
      }
    }
    return forms;
  }

  private Kind failureKind(Unit unit, Direction direction) {
    if (direction == Direction.IN) {
      return Kind.HOSTS_FAILURE;
    }
    boolean isPublic =
        unit == program.get(CannotCrossException.class)
            || unit.annotation(Public.class).isPresent();
    return isPublic ? Kind.PUBLIC_FAILURE : Kind.HIDDEN_FAILURE;
  }

  private boolean canThrow(Unit unit, Unit base, SlotPlan slot) {
    if (!unit.isConcrete()
        || !program.supertypes(unit).contains(base)
        || !program.side(unit).isNeutral()) {
      return false;
    }
    boolean isAllowed =
        slot.declared == null
            || program.isSubtype(unit, RuntimeException.class)
            || program.isSubtype(unit, Error.class)
            || slot.declared.stream().anyMatch(program.supertypes(unit)::contains);
    return isAllowed
        && (unit == program.get(CannotCrossException.class)
            || rules.failureConstructor(rules.platformBase(unit)).isPresent());
  }
}
