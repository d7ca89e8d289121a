package dev.cleave.emit;

import dev.cleave.analysis.Crossing;
import dev.cleave.analysis.FormPlan;
import dev.cleave.program.Member;
import dev.cleave.wire.Arrival;
import dev.cleave.wire.Edge;
import dev.cleave.wire.Import;
import dev.cleave.wire.Message;
import dev.cleave.wire.Remote;
import org.objectweb.asm.Label;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/** Classes that stand for those of the other side. */
final class Proxies {
  static final String CONSTRUCTOR = Code.descriptor(void.class, Arrival.class);

  private static final String FIELD = "cleave$import";
  private static final String IMPORT = Type.getDescriptor(Import.class);

  private Proxies() {}

  /** Leaves a class its place among the types, and none of its fields or code. */
  static void hollow(ClassNode node) {
    node.access &= ~(Opcodes.ACC_ENUM | Opcodes.ACC_RECORD);
    node.recordComponents = null;
    node.fields.clear();
    node.methods.removeIf(
        method -> (method.access & (Opcodes.ACC_ABSTRACT | Opcodes.ACC_BRIDGE)) == 0);
  }

  /** {@code isRoot} if its superclass is not a proxy too. */
  static void addHandle(ClassNode node, boolean isRoot) {
    Type self = Type.getObjectType(node.name);
    Code code = new Code(node, Code.HIDDEN, "<init>", CONSTRUCTOR);
    code.load(0, self);
    if (!isRoot) {
      code.load(1, Type.getType(Arrival.class));
      code.invokespecial(node.superName, "<init>", CONSTRUCTOR, false);
      code.end(Type.VOID_TYPE);
      return;
    }
    code.invokespecial(node.superName, "<init>", "()V", false);
    code.load(0, self);
    code.load(1, Type.getType(Arrival.class));
    code.load(0, self);
    code.call(Arrival.class, "bind", 1);
    code.putfield(node.name, FIELD, IMPORT);
    code.end(Type.VOID_TYPE);

    Code.implement(node, Remote.class);
    node.visitField(
        Opcodes.ACC_PRIVATE | Opcodes.ACC_FINAL | Opcodes.ACC_SYNTHETIC, FIELD, IMPORT, null, null);
    code = new Code(node, Code.HIDDEN | Opcodes.ACC_FINAL, "cleaveImport", "()" + IMPORT);
    code.load(0, self);
    code.getfield(node.name, FIELD, IMPORT);
    code.end(Type.getType(IMPORT));
  }

  static ClassNode ofInterface(View view, FormPlan face) {
    ClassNode node = new ClassNode();
    node.visit(
        Opcodes.V25,
        Code.HIDDEN | Opcodes.ACC_FINAL,
        view.proxyOf(face).getInternalName(),
        null,
        "java/lang/Object",
        new String[] {face.unit.name});
    addHandle(node, true);
    face.methods.stream()
        .sorted((one, other) -> one.number - other.number)
        .forEach(method -> addMethod(node, view, method));
    return node;
  }

  /** It keeps its annotations, which frameworks read. */
  static void addMethod(ClassNode node, View view, Crossing crossing) {
    Member member = crossing.method;
    MethodNode original = member.node();
    int dropped = Opcodes.ACC_ABSTRACT | Opcodes.ACC_SYNCHRONIZED | Opcodes.ACC_NATIVE;
    MethodNode method =
        new MethodNode(
            original.access & ~dropped,
            original.name,
            original.desc,
            null,
            original.exceptions.toArray(String[]::new));
    if (crossing.face == null) {
      method.signature = original.signature;
      method.parameters = original.parameters;
      method.visibleAnnotations = original.visibleAnnotations;
      method.visibleParameterAnnotations = original.visibleParameterAnnotations;
      method.visibleAnnotableParameterCount = original.visibleAnnotableParameterCount;
    }
    node.methods.add(method);
    Code code = new Code(method);
    Type self = Type.getObjectType(node.name);
    if (member.isConstructor()) {
      code.load(0, self);
      view.loadEdge(code);
      code.iconst(crossing.newborn.number);
      code.call(Edge.class, "reserve", 1);
      code.invokespecial(node.name, "<init>", CONSTRUCTOR, false);
    } else if (member.isVirtual()
        && (member.name() + member.descriptor()).equals("equals(Ljava/lang/Object;)Z")) {
      refuseStrangers(code, node, view, crossing);
    }
    boolean isStatic = member.has(Opcodes.ACC_STATIC);
    view.loadEdge(code);
    code.iconst(crossing.number);
    if (!isStatic) {
      code.load(0, self);
    }
    code.call(Edge.class, "request", isStatic ? 1 : 2);
    int local = isStatic ? 0 : 1;
    Type[] parameters = Type.getArgumentTypes(member.descriptor());
    for (int i = 0; i < parameters.length; local += parameters[i++].getSize()) {
      code.dup();
      code.load(local, parameters[i]);
      code.put(crossing.parameters.get(i));
    }
    code.store(local, Code.MESSAGE);
    code.load(local, Code.MESSAGE);
    code.call(Message.class, "call", 0);
    Type result = Type.getReturnType(member.descriptor());
    if (result.getSort() != Type.VOID) {
      code.load(local, Code.MESSAGE);
      code.get(crossing.result, result);
    }
    code.load(local, Code.MESSAGE);
    code.call(Message.class, "end", 0);
    code.end(result);
  }

  /** Collections compare an object with any other, and one that cannot cross is not equal. */
  private static void refuseStrangers(Code code, ClassNode node, View view, Crossing equals) {
    Label canCross = new Label();
    view.loadEdge(code);
    code.load(1, Code.OBJECT_TYPE);
    code.iconst(equals.parameters.getFirst().slot().number);
    code.call(Edge.class, "takes", 2);
    code.ifne(canCross);
    code.iconst(0);
    code.areturn(Type.BOOLEAN_TYPE);
    code.mark(canCross);
    code.frame(node.name, "java/lang/Object");
  }
}
