package dev.cleave.analysis;

import dev.cleave.program.Member;
import dev.cleave.program.Program;
import dev.cleave.program.Side;
import dev.cleave.program.Unit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.objectweb.asm.ConstantDynamic;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.TypeInsnNode;

/**
 * The code that can run on one side, by rapid type analysis. It does not read the platform's code,
 * or on the host that of libraries: they are taken to call all that overrides their methods.
 */
public final class Reach {
  /** A use of a field of the other side's. */
  record FieldUse(Unit owner, FieldNode field, Site site) {}

  /** A call of a method of the platform's. */
  record PlatformCall(Member method, Site site) {}

  private record Call(String name, String descriptor) {}

  private static final String SWITCHES = "java/lang/runtime/SwitchBootstraps";

  public final Side side;

  /** Those of which any member is used. */
  public final SortedSet<Unit> used = new TreeSet<>();

  /** The enums that pattern switches look up by name as they run. */
  public final SortedSet<Unit> enumsInLabels = new TreeSet<>();

  /** Those that can have objects or proxies here. An interface stands for its lambdas. */
  final SortedSet<Unit> made = new TreeSet<>();

  /** The types that the program's own code catches, or tests for. */
  final SortedSet<Unit> tested = new TreeSet<>();

  /** The methods of another side that are called, each from where; null if it is not known. */
  final Map<Member, Site> remoteCalls = new LinkedHashMap<>();

  final List<FieldUse> remoteFields = new ArrayList<>();
  final List<PlatformCall> platformCalls = new ArrayList<>();

  /** Each method that runs here, and from where it was first called. */
  final Map<Member, Site> callers = new LinkedHashMap<>();

  private final Program program;
  private final Deque<Member> pending = new ArrayDeque<>();
  private final Map<Unit, Map<Call, Site>> virtualCalls = new HashMap<>();
  private final Map<Unit, List<Unit>> madeBySupertype = new HashMap<>();

  Reach(Program program, Side side) {
    this.program = program;
    this.side = side;
  }

  /** Reads all that has become reachable. */
  void run() {
    while (!pending.isEmpty()) {
      scan(pending.remove());
    }
  }

  /** All of a class, which something that cannot be read may use. */
  void useAll(Unit unit) {
    make(unit, null);
    unit.methods().forEach(method -> call(method, null));
  }

  void use(Unit unit, Site site) {
    for (Unit each : program.supertypes(unit)) {
      if (!isOpaque(each) && used.add(each) && !program.side(each).isRemoteFrom(side)) {
        each.method("<clinit>", "()V").ifPresent(initialiser -> call(initialiser, site));
      }
    }
  }

  void make(Unit unit, Site site) {
    if (!made.add(unit)) {
      return;
    }
    use(unit, site);
    for (Unit supertype : isOpaque(unit) ? List.<Unit>of() : program.supertypes(unit)) {
      madeBySupertype.computeIfAbsent(supertype, _ -> new ArrayList<>()).add(unit);
      virtualCalls
          .getOrDefault(supertype, Map.of())
          .forEach((call, from) -> dispatch(unit, call, from));
      if (isOpaque(supertype)) {
        // Nobody outside calls what Object keeps to its subclasses.
        boolean isObject = supertype == program.get(Object.class);
        supertype
            .methods()
            .filter(it -> it.isVirtual() && (!isObject || it.has(Opcodes.ACC_PUBLIC)))
            .forEach(it -> dispatch(unit, new Call(it.name(), it.descriptor()), null));
      }
    }
  }

  void call(Member method, Site site) {
    Unit owner = method.owner();
    if (owner.isPlatform() && site != null && side.isEnclave()) {
      platformCalls.add(new PlatformCall(method, site));
    }
    if (isOpaque(owner)) {
      return;
    }
    // A bridge only casts and calls, and so a proxy keeps it.
    if (program.side(owner).isRemoteFrom(side) && !method.has(Opcodes.ACC_BRIDGE)) {
      if (remoteCalls.get(method) == null) {
        remoteCalls.put(method, site);
      }
    } else if (!callers.containsKey(method)) {
      callers.put(method, site);
      pending.add(method);
    }
    use(owner, site);
  }

  void callVirtually(Unit owner, Member method, Site site) {
    if (!method.isVirtual() || method.owner().isPlatform()) {
      call(method, site);
    }
    Call call = new Call(method.name(), method.descriptor());
    Map<Call, Site> known = virtualCalls.computeIfAbsent(owner, _ -> new LinkedHashMap<>());
    if (method.isVirtual() && !known.containsKey(call)) {
      known.put(call, site);
      use(owner, site);
      for (Unit receiver : List.copyOf(madeBySupertype.getOrDefault(owner, List.of()))) {
        dispatch(receiver, call, site);
      }
    }
  }

  private void dispatch(Unit receiver, Call call, Site site) {
    for (Member target : program.dispatch(receiver, call.name(), call.descriptor())) {
      if (!target.owner().isPlatform()) {
        call(target, site);
      }
    }
  }

  private boolean isOpaque(Unit unit) {
    return unit.isPlatform()
        || unit.origin == Unit.Origin.LIBRARY
            && !side.isEnclave()
            && program.side(unit).isNeutral();
  }

  private void scan(Member method) {
    boolean isOwn = method.owner().origin == Unit.Origin.PROGRAM;
    method.node().tryCatchBlocks.stream()
        .filter(block -> isOwn && block.type != null)
        .forEach(block -> program.find(block.type).ifPresent(tested::add));
    Site site = new Site(method, 0);
    for (AbstractInsnNode step : method.node().instructions) {
      final Site here = site;
      switch (step) {
        case LineNumberNode line -> site = new Site(method, line.line);
        case MethodInsnNode call -> {
          boolean isVirtual =
              call.getOpcode() == Opcodes.INVOKEVIRTUAL
                  || call.getOpcode() == Opcodes.INVOKEINTERFACE;
          invoke(call.owner, call.name, call.desc, isVirtual, site);
        }
        case FieldInsnNode field -> access(field.owner, field.name, site);
        case InvokeDynamicInsnNode dynamic when dynamic.bsm.getOwner().equals(SWITCHES) ->
            Stream.of(dynamic.bsmArgs).forEach(label -> match(label, isOwn, here));
        case InvokeDynamicInsnNode dynamic -> link(dynamic, site);
        case TypeInsnNode type when type.getOpcode() == Opcodes.NEW ->
            program.find(type.desc).ifPresent(unit -> make(unit, here));
        case TypeInsnNode type when type.getOpcode() == Opcodes.INSTANCEOF && isOwn ->
            program.find(type.desc).ifPresent(tested::add);
        default -> {}
      }
    }
  }

  /** A label of a pattern switch. An enum's constant is {@code EnumDesc.of(ClassDesc.of(name))}. */
  private void match(Object label, boolean isOwn, Site site) {
    if (label instanceof Type type && isOwn) {
      program.find(type).ifPresent(tested::add);
    } else if (label instanceof ConstantDynamic constant
        && constant.getDescriptor().equals(Type.getDescriptor(Enum.EnumDesc.class))
        && constant.getBootstrapMethodArgument(1) instanceof ConstantDynamic type
        && type.getBootstrapMethodArgument(1) instanceof String name) {
      program
          .find(name.replace('.', '/'))
          .ifPresent(unit -> {
            use(unit, site);
            enumsInLabels.add(unit);
          });
    }
  }

  private void invoke(
      String className, String name, String descriptor, boolean isVirtual, Site site) {
    Unit owner = program.find(className).orElse(null);
    Member method = owner == null ? null : program.resolve(owner, name, descriptor).orElse(null);
    if (method != null && isVirtual) {
      callVirtually(owner, method, site);
    } else if (method != null) {
      call(method, site);
    }
  }

  private void access(String className, String name, Site site) {
    for (Unit owner : program.find(className).map(program::supertypes).orElse(Set.of())) {
      for (FieldNode field : isOpaque(owner) ? List.<FieldNode>of() : owner.node().fields) {
        if (field.name.equals(name)) {
          use(owner, site);
          if (program.side(owner).isRemoteFrom(side)) {
            remoteFields.add(new FieldUse(owner, field, site));
          }
          return;
        }
      }
    }
  }

  /** A lambda's body counts as called where the lambda is made. */
  private void link(InvokeDynamicInsnNode dynamic, Site site) {
    if (dynamic.bsm.getOwner().equals("java/lang/invoke/LambdaMetafactory")) {
      program.find(Type.getReturnType(dynamic.desc)).ifPresent(unit -> make(unit, site));
    }
    for (Object argument : dynamic.bsmArgs) {
      if (!(argument instanceof Handle handle)) {
        continue;
      }
      int tag = handle.getTag();
      if (tag <= Opcodes.H_PUTSTATIC) {
        access(handle.getOwner(), handle.getName(), site);
        continue;
      }
      if (tag == Opcodes.H_NEWINVOKESPECIAL) {
        program.find(handle.getOwner()).ifPresent(unit -> make(unit, site));
      }
      boolean isVirtual = tag == Opcodes.H_INVOKEVIRTUAL || tag == Opcodes.H_INVOKEINTERFACE;
      invoke(handle.getOwner(), handle.getName(), handle.getDesc(), isVirtual, site);
    }
  }
}
