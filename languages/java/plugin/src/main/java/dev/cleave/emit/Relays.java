package dev.cleave.emit;

import dev.cleave.analysis.Crossing;
import dev.cleave.program.Member;
import dev.cleave.program.Unit;
import dev.cleave.wire.Export;
import dev.cleave.wire.Exported;
import dev.cleave.wire.Message;
import java.util.Arrays;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.IincInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;

/** The methods that serve the other side's calls. Each is in its own class, to reach all of it. */
final class Relays {
  static final String DESCRIPTOR = Code.descriptor(void.class, Message.class);

  private static final Type EXPORT = Type.getType(Export.class);

  private Relays() {}

  /** Its class is the method's own, or any other if it is called through an interface. */
  static void add(ClassNode node, View view, Crossing crossing) {
    Member method = crossing.method;
    Unit owner = crossing.face == null ? method.owner() : crossing.face.unit;
    Code code =
        new Code(node, Code.HIDDEN | Opcodes.ACC_STATIC, view.relayOf(crossing), DESCRIPTOR);
    if (method.isConstructor()) {
      code.load(0, Code.MESSAGE);
      code.call(Message.class, "newborn", 0);
      code.store(1, EXPORT);
      code.anew(owner.type());
    } else if (!method.has(Opcodes.ACC_STATIC)) {
      code.load(0, Code.MESSAGE);
      code.tconst(owner.type());
      code.iconst(crossing.face == null ? -1 : crossing.face.number);
      code.call(Message.class, "target", 2);
      code.checkcast(owner.type());
    }
    Type[] parameters = Type.getArgumentTypes(method.descriptor());
    for (int i = 0; i < parameters.length; i++) {
      code.load(0, Code.MESSAGE);
      code.get(crossing.parameters.get(i), parameters[i]);
    }
    code.load(0, Code.MESSAGE);
    code.call(Message.class, "beginReply", 0);
    invoke(code, owner, method);
    Type result = Type.getReturnType(method.descriptor());
    if (result.getSort() != Type.VOID) {
      code.store(1, result);
      code.load(0, Code.MESSAGE);
      code.load(1, result);
      code.put(crossing.result);
    }
    code.end(Type.VOID_TYPE);
  }

  private static void invoke(Code code, Unit owner, Member method) {
    if (method.isConstructor()) {
      code.load(1, EXPORT);
      code.invokespecial(owner.name, "<init>", withExport(method.descriptor()), false);
      code.load(1, EXPORT);
      code.call(Export.class, "open", 0);
    } else if (method.has(Opcodes.ACC_STATIC)) {
      code.invokestatic(owner.name, method.name(), method.descriptor(), false);
    } else if (owner.isInterface()) {
      code.invokeinterface(owner.name, method.name(), method.descriptor());
    } else if (method.isVirtual()) {
      // Never past an override, which may be there to refuse what its superclass allows.
      code.invokevirtual(owner.name, method.name(), method.descriptor(), false);
    } else {
      code.invokespecial(owner.name, method.name(), method.descriptor(), false);
    }
  }

  /** Gives the first class with a side a field for its object's handle. */
  static void addExport(ClassNode node) {
    String field = "cleave$export";
    Code.implement(node, Exported.class);
    node.visitField(
        Opcodes.ACC_PRIVATE | Opcodes.ACC_TRANSIENT | Opcodes.ACC_SYNTHETIC,
        field,
        EXPORT.getDescriptor(),
        null,
        null);
    Code code =
        new Code(node, Code.HIDDEN | Opcodes.ACC_FINAL, "cleaveExport", Code.descriptor(EXPORT));
    code.load(0, Code.OBJECT_TYPE);
    code.getfield(node.name, field, EXPORT.getDescriptor());
    code.end(EXPORT);
    code =
        new Code(
            node,
            Code.HIDDEN | Opcodes.ACC_FINAL,
            "cleaveExport",
            Code.descriptor(void.class, EXPORT));
    code.load(0, Code.OBJECT_TYPE);
    code.load(1, EXPORT);
    code.putfield(node.name, field, EXPORT.getDescriptor());
    code.end(Type.VOID_TYPE);
  }

  /**
   * Gives each constructor a twin that also takes the handle of its object, and hands it up to the
   * first class with a side. That binds the two before any of the program's code can let it out.
   */
  static void addTwinConstructors(ClassNode node, Unit unit, boolean isRoot) {
    for (MethodNode twin : unit.copy().methods) {
      if (twin.name.equals("<init>")) {
        int local = Type.getArgumentsAndReturnSizes(twin.desc) >> 2;
        makeRoomAt(local, twin.instructions);
        passExport(twin.instructions, local, isRoot ? node.superName : null);
        MethodNode added = new MethodNode(Code.HIDDEN, "<init>", withExport(twin.desc), null, null);
        added.instructions = twin.instructions;
        added.tryCatchBlocks = twin.tryCatchBlocks;
        node.methods.add(added);
      }
    }
  }

  private static void makeRoomAt(int local, InsnList body) {
    for (AbstractInsnNode step : body) {
      if (step instanceof VarInsnNode variable && variable.var >= local) {
        variable.var++;
      } else if (step instanceof IincInsnNode increment && increment.var >= local) {
        increment.var++;
      } else if (step instanceof FrameNode frame) {
        int index = 0;
        for (int slot = 0; slot < local; index++) {
          if (index == frame.local.size()) {
            frame.local.add(Opcodes.TOP);
          }
          Object type = frame.local.get(index);
          slot += type.equals(Opcodes.LONG) || type.equals(Opcodes.DOUBLE) ? 2 : 1;
        }
        frame.local.add(index, EXPORT.getInternalName());
      }
    }
  }

  /** {@code neutralBase} is the superclass if that has no twins, or else null. */
  private static void passExport(InsnList body, int local, String neutralBase) {
    int unfinished = 0;
    for (AbstractInsnNode step : body.toArray()) {
      unfinished += step.getOpcode() == Opcodes.NEW ? 1 : 0;
      if (!(step instanceof MethodInsnNode call && call.name.equals("<init>"))
          || unfinished-- > 0) {
        continue;
      }
      if (call.owner.equals(neutralBase)) {
        MethodNode binding = new MethodNode();
        Code code = new Code(binding);
        code.load(local, EXPORT);
        code.load(0, Code.OBJECT_TYPE);
        code.call(Export.class, "bind", 1);
        body.insert(call, binding.instructions);
      } else {
        body.insertBefore(call, new VarInsnNode(Opcodes.ALOAD, local));
        call.desc = withExport(call.desc);
      }
      return;
    }
  }

  private static String withExport(String descriptor) {
    Type[] parameters = Type.getArgumentTypes(descriptor);
    Type[] more = Arrays.copyOf(parameters, parameters.length + 1);
    more[parameters.length] = EXPORT;
    return Type.getMethodDescriptor(Type.VOID_TYPE, more);
  }
}
