package dev.cleave.analysis;

import dev.cleave.analysis.Crossing.Value;
import dev.cleave.program.Generics.Signature;
import dev.cleave.program.Member;
import dev.cleave.program.Program;
import dev.cleave.program.Shape;
import dev.cleave.program.Side;
import dev.cleave.program.Unit;
import dev.cleave.wire.Form.Kind;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.objectweb.asm.Opcodes;

/**
 * All that crosses between the host and one enclave. Each thing is numbered in the order of its
 * name, so that the enclave's code does not depend on the order of the host's.
 */
public final class Boundary {
  public final Side side;
  public final Reach inside;

  /** What the runtime's own requests can throw, by their direction. */
  public final Map<Direction, SlotPlan> runtimeFailures;

  final Reach host;
  private final Analysis analysis;
  private final Program program;
  private final SortedMap<String, Crossing> crossings = new TreeMap<>();
  private final SortedMap<String, FormPlan> forms = new TreeMap<>();
  private final SortedMap<String, SlotPlan> slots = new TreeMap<>();

  Boundary(Analysis analysis, Side side) {
    this.analysis = analysis;
    this.program = analysis.program;
    this.side = side;
    this.host = analysis.host;
    this.inside = new Reach(program, side);
    Place nowhere = new Place("", "pom.xml", 0, 0);
    runtimeFailures =
        Map.of(
            Direction.IN, failures(Direction.OUT, List.of(), nowhere),
            Direction.OUT, failures(Direction.IN, List.of(), nowhere));
  }

  public Collection<Crossing> crossings() {
    return crossings.values();
  }

  public Collection<FormPlan> forms() {
    return forms.values();
  }

  public Collection<SlotPlan> slots() {
    return slots.values();
  }

  Reach sender(Direction direction) {
    return direction == Direction.IN ? host : inside;
  }

  Reach receiver(Direction direction) {
    return sender(direction.reverse());
  }

  /** Takes in what both sides now reach. The result rises until nothing more is found. */
  int grow() {
    inside.run();
    for (Direction direction : Direction.values()) {
      for (Member method : List.copyOf(sender(direction).remoteCalls.keySet())) {
        if (program.side(method.owner()).equals(receiver(direction).side)) {
          crossing(method, null, direction, analysis.sources.of(method));
        }
      }
    }
    Alternatives alternatives = new Alternatives(analysis, this);
    int total = 0;
    for (SlotPlan slot : List.copyOf(slots())) {
      slot.forms = alternatives.of(slot);
      total += slot.forms.size();
    }
    return total
        + crossings.size()
        + forms.size()
        + slots.size()
        + inside.callers.size()
        + inside.made.size();
  }

  void number() {
    int[] next = {Direction.values().length, 0, 0};
    crossings().forEach(it -> it.number = next[0]++);
    forms().forEach(it -> it.number = next[1]++);
    slots().forEach(it -> it.number = next[2]++);
  }

  void crossing(Member method, FormPlan face, Direction direction, Place place) {
    String owner = face == null ? method.owner().name : face.shape.key();
    Crossing crossing = new Crossing(method, face, direction, place);
    String key = direction + " " + owner + "." + method.name() + method.descriptor();
    if (crossings.putIfAbsent(key, crossing) != null) {
      return;
    }
    Signature signature =
        program.generics.ofMethod(
            method, face == null ? Shape.of(method.owner().type()) : face.shape);
    for (Shape parameter : signature.parameters()) {
      crossing.parameters.add(value(parameter, direction, crossing));
    }
    crossing.result = value(signature.result(), direction.reverse(), crossing);
    List<Unit> declared =
        method.node().exceptions.stream()
            .flatMap(it -> program.find(it).stream())
            .sorted()
            .toList();
    crossing.failures = failures(direction.reverse(), declared, place);

    Reach home = receiver(direction);
    if (face != null) {
      face.methods.add(crossing);
      home.callVirtually(face.unit, method, null);
    } else if (method.isConstructor()) {
      value(Shape.of(method.owner().type()), direction.reverse(), crossing);
      crossing.newborn =
          form(Kind.OBJECT, Shape.of(method.owner().type()), direction.reverse(), place);
      home.make(method.owner(), null);
      home.call(method, null);
    } else {
      home.callVirtually(method.owner(), method, null);
    }
  }

  private Value value(Shape shape, Direction direction, Crossing crossing) {
    String fault = analysis.rules.fault(shape, side).orElse(null);
    if (fault != null) {
      analysis.diagnostics.error(
          crossing.place,
          shape
              + " cannot cross the boundary of enclave \""
              + side.enclave()
              + "\", in "
              + crossing,
          List.of(new Diagnostics.Remark(crossing.place, fault)),
          "pass values, records, collections or plain classes; or wrap it in a class that is"
              + " @Trusted or @Untrusted, and extends no other kind");
    }
    return new Value(
        shape,
        shape.isPrimitive() || fault != null ? null : slot(shape, direction, crossing.place));
  }

  SlotPlan slot(Shape shape, Direction direction, Place place) {
    return slots.computeIfAbsent(
        direction + " " + shape.key(), _ -> new SlotPlan(shape, direction, null, place));
  }

  private SlotPlan failures(Direction direction, List<Unit> declared, Place place) {
    return slots.computeIfAbsent(
        direction + " throws " + declared,
        _ -> new SlotPlan(Shape.of(Throwable.class), direction, declared, place));
  }

  FormPlan form(Kind kind, Shape shape, Direction direction, Place place) {
    Unit unit = program.find(shape.raw()).orElse(null);
    FormPlan form = new FormPlan(kind, shape, unit, direction);
    FormPlan known = forms.putIfAbsent(direction + " " + kind + " " + shape.key(), form);
    if (known != null) {
      return known;
    }
    if (kind == Kind.HOSTS_FAILURE || kind == Kind.PUBLIC_FAILURE) {
      form.parts.add(slot(Shape.of(Throwable.class), direction, place));
    }
    List<Shape> parts =
        switch (kind) {
          case ARRAY, CONTAINER -> shape.arguments();
          case FIELDS, HOSTS_FAILURE, PUBLIC_FAILURE ->
              analysis.rules.fields(unit, shape).stream().map(Rules.Field::shape).toList();
          default -> List.of();
        };
    parts.stream()
        .filter(it -> !it.isPrimitive())
        .forEach(it -> form.parts.add(slot(it, direction, place)));
    if (unit != null) {
      sender(direction).use(unit, null);
      receiver(direction).make(unit, null);
      // The decoder calls these.
      unit.methods()
          .filter(it ->
              unit.isRecord()
                  ? it.isConstructor()
                  : unit.isEnum() && it.has(Opcodes.ACC_STATIC) && it.name().equals("values"))
          .forEach(it -> receiver(direction).call(it, null));
    }
    return form;
  }
}
