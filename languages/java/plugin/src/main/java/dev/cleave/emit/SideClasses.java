package dev.cleave.emit;

import dev.cleave.analysis.Analysis;
import dev.cleave.analysis.Boundary;
import dev.cleave.analysis.Crossing;
import dev.cleave.analysis.FormPlan;
import dev.cleave.program.Program;
import dev.cleave.program.Shape;
import dev.cleave.program.Side;
import dev.cleave.program.Unit;
import dev.cleave.wire.Form.Kind;
import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.Remapper;
import org.objectweb.asm.commons.SerialVersionUIDAdder;
import org.objectweb.asm.tree.ClassNode;

/** The class files of one side: the program's, as that side has them, and the generated ones. */
public final class SideClasses {
  private final Analysis analysis;
  private final Program program;
  private final Side side;
  private final Codecs codecs;
  private final SortedMap<Unit, ClassNode> changed = new TreeMap<>();
  private final SortedMap<String, byte[]> files = new TreeMap<>();
  private final Set<Unit> withCodecs = new HashSet<>();
  private final Set<Unit> withExports = new HashSet<>();
  private final Set<Unit> withTwins = new HashSet<>();

  private SideClasses(Analysis analysis, Side side, List<View> views) {
    this.analysis = analysis;
    this.program = analysis.program;
    this.side = side;
    this.codecs = new Codecs(program);
    for (View view : views) {
      view.boundary().crossings().stream()
          .filter(it -> it.face == null)
          .forEach(it -> addCrossing(view, it));
      view.boundary().forms().forEach(form -> addForm(view, form));
      view.boundary().slots().forEach(slot -> publish(slot.shape));
      emit(EdgeClass.of(view, codecs));
    }
  }

  /** Only the classes that differ from the program's own. No trusted one is left as it was. */
  public static SortedMap<String, byte[]> ofHost(Analysis analysis) {
    List<Boundary> all = analysis.boundaries;
    List<View> views =
        IntStream.range(0, all.size()).mapToObj(i -> new View(all.get(i), i, false)).toList();
    SideClasses host = new SideClasses(analysis, Side.HOST, views);
    analysis.program.ownClasses().filter(host::isRemote).forEach(host::change);
    host.changed.values().forEach(host::emit);
    return host.files;
  }

  /**
   * The classes that the enclave uses, and outlines of those that they only name. So what changes
   * on the host alone changes nothing here. Libraries are not among them unless they differ.
   */
  public static SortedMap<String, byte[]> ofEnclave(Analysis analysis, Boundary boundary) {
    SideClasses inside =
        new SideClasses(analysis, boundary.side, List.of(new View(boundary, 0, true)));
    analysis
        .program
        .ownClasses()
        .filter(it -> analysis.program.isWhole || boundary.inside.used.contains(it))
        .forEach(inside::change);
    Set<Unit> kept = new HashSet<>(inside.changed.keySet());
    Deque<ClassNode> pending = new ArrayDeque<>(inside.changed.values());
    while (!pending.isEmpty()) {
      ClassNode node = pending.remove();
      inside.forgetUnusedMembers(node, kept);
      inside.emit(node);
      for (Unit named : inside.namedBy(node)) {
        if (!inside.changed.containsKey(named)) {
          pending.add(inside.outline(named));
        }
      }
    }
    return inside.files;
  }

  private boolean isRemote(Unit unit) {
    return program.side(unit).isRemoteFrom(side);
  }

  private boolean isRoot(Unit unit) {
    return program.superclass(unit).map(program::side).orElse(Side.NEUTRAL).isNeutral();
  }

  /** This side's version of a class, to add to. */
  private ClassNode change(Unit unit) {
    ClassNode node = changed.get(unit);
    if (node != null) {
      return node;
    }
    node = unit.copy();
    if (isRemote(unit)) {
      Proxies.hollow(node);
      if (analysis.rules.proxyFault(unit).isEmpty()) {
        Proxies.addHandle(node, isRoot(unit));
      }
    } else if (!side.isEnclave()
        && !unit.isRecord()
        && program.isSubtype(unit, Serializable.class)) {
      // What is added must not change the version of streams that the plain class has written.
      ClassNode versioned = new ClassNode();
      node.accept(new SerialVersionUIDAdder(versioned));
      node = versioned;
    }
    changed.put(unit, node);
    return node;
  }

  /** Generated classes must be able to name it. */
  private void publish(Shape shape) {
    if (shape.isArray()) {
      publish(shape.argument(0));
    }
    program.find(shape.raw()).filter(unit -> !unit.isPlatform()).ifPresent(this::publish);
  }

  private ClassNode publish(Unit unit) {
    ClassNode node = change(unit);
    node.access |= Opcodes.ACC_PUBLIC;
    return node;
  }

  private void addCrossing(View view, Crossing crossing) {
    Unit owner = crossing.method.owner();
    if (crossing.direction != view.incoming()) {
      Proxies.addMethod(change(owner), view, crossing);
      return;
    }
    Relays.add(publish(owner), view, crossing);
    for (Unit unit : crossing.method.isConstructor() ? program.lineage(owner) : List.<Unit>of()) {
      if (!program.side(unit).isNeutral() && withTwins.add(unit)) {
        Relays.addTwinConstructors(change(unit), unit, isRoot(unit));
      }
    }
  }

  private void addForm(View view, FormPlan form) {
    publish(form.shape);
    if (form.kind == Kind.OBJECT && form.direction != view.incoming()) {
      Unit root =
          program.lineage(form.unit).stream().filter(this::isRoot).findFirst().orElseThrow();
      if (withExports.add(root)) {
        Relays.addExport(change(root));
      }
    }
    if (form.kind == Kind.INTERFACE && form.direction == view.incoming()) {
      emit(Proxies.ofInterface(view, form));
    }
    for (Unit unit : EdgeClass.hasCodec(form) ? program.lineage(form.unit) : List.<Unit>of()) {
      if (!unit.isPlatform() && withCodecs.add(unit)) {
        codecs.add(change(unit), unit);
      }
    }
  }

  private ClassNode outline(Unit unit) {
    ClassNode node = change(unit);
    if (!unit.has(Opcodes.ACC_ANNOTATION) && !unit.isEnum()) {
      node.access &= ~Opcodes.ACC_RECORD;
      node.recordComponents = null;
      node.fields.clear();
      node.methods.clear();
    }
    return node;
  }

  /** The host's code adds classes to these lists as it changes. */
  private void forgetUnusedMembers(ClassNode node, Set<Unit> kept) {
    Set<String> names = new HashSet<>(List.of(node.name));
    kept.forEach(unit -> names.add(unit.name));
    node.innerClasses.removeIf(inner -> !names.contains(inner.name));
    if (node.nestMembers != null) {
      node.nestMembers.retainAll(names);
    }
  }

  private Set<Unit> namedBy(ClassNode node) {
    Set<Unit> named = new HashSet<>();
    Remapper collector =
        new Remapper(Opcodes.ASM9) {
          @Override
          public String map(String name) {
            program.find(name).filter(it -> it.origin == Unit.Origin.PROGRAM).ifPresent(named::add);
            return name;
          }
        };
    node.accept(new ClassRemapper(new ClassNode(), collector));
    return named;
  }

  private void emit(ClassNode node) {
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    node.accept(writer);
    files.put(node.name + ".class", writer.toByteArray());
  }
}
