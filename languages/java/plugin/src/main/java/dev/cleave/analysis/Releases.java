package dev.cleave.analysis;

import dev.cleave.Attestation;
import dev.cleave.Declassify;
import dev.cleave.analysis.Crossing.Value;
import dev.cleave.analysis.Diagnostics.Remark;
import dev.cleave.program.Member;
import dev.cleave.program.Program;
import dev.cleave.wire.Form.Kind;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.MethodInsnNode;

/** What can leave one enclave: it refuses what nobody has declassified, and lists the rest. */
public final class Releases {
  /** As {@code cleave report} has it. */
  public record Entry(String function, int id, Place place, List<String> returns) {}

  /** {@code kind} is the types that cross. */
  public record Flow(String function, String kind, int site, Place place) {}

  private final Analysis analysis;
  private final Program program;
  private final Boundary boundary;

  public Releases(Analysis analysis, Boundary boundary) {
    this.analysis = analysis;
    this.program = analysis.program;
    this.boundary = boundary;
  }

  void check() {
    for (Crossing crossing : boundary.crossings()) {
      if (crossing.face == null && !isDeclassified(crossing.method)) {
        check(crossing);
      }
    }
    for (Site site : evidence()) {
      if (!program.isWhole && !isDeclassified(site.method())) {
        analysis.diagnostics.error(
            analysis.sources.of(site),
            "evidence shows the host its 32 bytes of data",
            List.of(),
            "mark " + site.method() + " @Declassify");
      }
    }
  }

  private void check(Crossing crossing) {
    if (carriesData(crossing)) {
      boolean isEntry = crossing.direction == Direction.IN;
      Site caller = boundary.sender(crossing.direction).remoteCalls.get(crossing.method);
      analysis.diagnostics.error(
          crossing.place,
          crossing
              + (isEntry ? " returns " : " is passed ")
              + outflow(crossing)
              + (isEntry ? " from" : " by")
              + " enclave \""
              + boundary.side.enclave()
              + "\", and is not marked @Declassify",
          caller != null
              ? analysis.trail(boundary.sender(crossing.direction), caller)
              : List.of(
                  new Remark(
                      crossing.place, "it overrides a method that the JDK or a library can call")),
          isEntry
              ? "if the host may learn that, add @Declassify; if not, return nothing, or a trusted"
                  + " object"
              : "if the host may learn that, add @Declassify; if not, pass nothing, or trusted"
                  + " objects");
    }
    for (FormPlan form : formsWithin(slotsOf(crossing), true)) {
      for (Crossing inner : form.methods) {
        if (carriesData(inner) && !isDeclassified(inner.method)) {
          analysis.diagnostics.error(
              crossing.place,
              crossing
                  + " lets "
                  + outflow(inner)
                  + " out of enclave \""
                  + boundary.side.enclave()
                  + "\" through "
                  + inner
                  + ", and is not marked @Declassify",
              List.of(),
              "if the host may learn that, add @Declassify here, or to the method of the"
                  + " interface");
        }
      }
    }
  }

  /** Its own annotation counts, and that of any method which it overrides. */
  private boolean isDeclassified(Member method) {
    if (!method.isVirtual()) {
      return method.has(Declassify.class);
    }
    Set<String> descriptors = new LinkedHashSet<>(Set.of(method.descriptor()));
    method
        .owner()
        .methods()
        .filter(it -> isBridgeTo(it, method))
        .forEach(it -> descriptors.add(it.descriptor()));
    return program.supertypes(method.owner()).stream()
        .flatMap(
            unit -> descriptors.stream().flatMap(it -> unit.method(method.name(), it).stream()))
        .anyMatch(it -> it.isVirtual() && it.has(Declassify.class));
  }

  private static boolean isBridgeTo(Member bridge, Member method) {
    return bridge.has(Opcodes.ACC_BRIDGE)
        && Arrays.stream(bridge.node().instructions.toArray())
            .anyMatch(it ->
                it instanceof MethodInsnNode call
                    && call.name.equals(method.name())
                    && call.desc.equals(method.descriptor()));
  }

  private static boolean carriesData(Crossing crossing) {
    return crossing.outflow().stream().anyMatch(Releases::carriesData);
  }

  private static boolean carriesData(Value value) {
    return value.slot() == null
        ? value.shape().isPrimitive() && value.shape().raw().getSort() != Type.VOID
        : value.slot().forms.stream().anyMatch(FormPlan::carriesData);
  }

  private static String outflow(Crossing crossing) {
    return crossing.outflow().stream()
        .filter(Releases::carriesData)
        .map(it -> it.shape().toString())
        .collect(Collectors.joining(", "));
  }

  private static Stream<SlotPlan> slotsOf(Crossing crossing) {
    Stream<Value> values = Stream.concat(crossing.parameters.stream(), Stream.of(crossing.result));
    return Stream.concat(values.map(Value::slot), Stream.of(crossing.failures))
        .filter(Objects::nonNull);
  }

  /** At any depth. The fields of a public exception answer to its own annotation. */
  private static Set<FormPlan> formsWithin(Stream<SlotPlan> slots, boolean followsCalls) {
    Set<FormPlan> found = new LinkedHashSet<>();
    Deque<SlotPlan> pending = new ArrayDeque<>(slots.toList());
    while (!pending.isEmpty()) {
      for (FormPlan form : pending.remove().forms) {
        if (found.add(form) && form.kind != Kind.PUBLIC_FAILURE) {
          pending.addAll(form.parts);
          form.methods.stream()
              .filter(it -> followsCalls)
              .flatMap(Releases::slotsOf)
              .forEach(pending::add);
        }
      }
    }
    return found;
  }

  private List<Site> evidence() {
    return boundary.inside.platformCalls.stream()
        .filter(call -> call.method().owner() == program.get(Attestation.class))
        .map(Reach.PlatformCall::site)
        .toList();
  }

  /** Every method that the host can call. */
  public List<Entry> entries() {
    List<Entry> entries = new ArrayList<>();
    for (Crossing crossing : boundary.crossings()) {
      if (crossing.direction == Direction.IN) {
        List<String> returns = describe(List.of(crossing.result));
        if (returns.isEmpty()) {
          returns.add(crossing.method.isConstructor() ? "a reference to its object" : "nothing");
        }
        publicFailures(crossing.failures.forms.stream())
            .forEach(it -> returns.add("all of a thrown " + it.shape));
        entries.add(new Entry(crossing.toString(), crossing.number, crossing.place, returns));
      }
    }
    return entries;
  }

  /** What the host chooses: the arguments of entries, and the results of callbacks. */
  public List<Flow> inputs() {
    List<Flow> inputs = new ArrayList<>();
    for (Crossing crossing : boundary.crossings()) {
      List<String> types = describe(crossing.inflow());
      if (!types.isEmpty()) {
        inputs.add(
            new Flow(
                crossing.toString(), String.join(", ", types), crossing.number, crossing.place));
      }
    }
    return inputs;
  }

  /** Every place where data leaves. */
  public List<Flow> releases() {
    List<Flow> releases = new ArrayList<>();
    for (Crossing crossing : boundary.crossings()) {
      if (carriesData(crossing)) {
        String kind = String.join(", ", describe(crossing.outflow()));
        releases.add(new Flow(crossing.toString(), kind, crossing.number, crossing.place));
      }
    }
    for (FormPlan form : publicFailures(boundary.forms().stream())) {
      String kind = "the message, trace and fields of " + withFields(form);
      releases.add(new Flow(form.unit.toString(), kind, 0, analysis.sources.of(form.unit)));
    }
    for (Site site : evidence()) {
      releases.add(new Flow(site.method().toString(), "evidence", 0, analysis.sources.of(site)));
    }
    return releases;
  }

  private static List<FormPlan> publicFailures(Stream<FormPlan> forms) {
    return forms.filter(it -> it.kind == Kind.PUBLIC_FAILURE && !it.unit.isPlatform()).toList();
  }

  /** The declared types, and then each class of the program's that can be within them. */
  private List<String> describe(List<Value> values) {
    Set<String> types = new LinkedHashSet<>();
    values.stream()
        .filter(it ->
            carriesData(it)
                && (it.slot() == null
                    || it.slot().forms.stream()
                        .noneMatch(
                            form -> form.kind == Kind.FIELDS && form.shape.equals(it.shape()))))
        .forEach(it -> types.add(it.shape().toString()));
    for (FormPlan form :
        formsWithin(values.stream().map(Value::slot).filter(Objects::nonNull), false)) {
      if (form.kind == Kind.FIELDS) {
        types.add(withFields(form));
      } else if (form.isReference()) {
        types.add("a reference to " + form.shape);
      }
    }
    return new ArrayList<>(types);
  }

  private String withFields(FormPlan form) {
    return analysis.rules.fields(form.unit, form.shape).stream()
        .map(field -> field.shape() + " " + field.node().name)
        .collect(Collectors.joining("; ", form.shape + " {", "}"));
  }
}
