package dev.cleave.emit;

import dev.cleave.analysis.Crossing.Value;
import dev.cleave.wire.Message;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Locale;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.commons.InstructionAdapter;
import org.objectweb.asm.tree.ClassNode;

/** The body of a generated method. */
final class Code extends InstructionAdapter {
  static final int HIDDEN = Opcodes.ACC_PUBLIC | Opcodes.ACC_SYNTHETIC;
  static final Type MESSAGE = Type.getType(Message.class);

  Code(ClassVisitor owner, int access, String name, String descriptor) {
    super(Opcodes.ASM9, owner.visitMethod(access, name, descriptor, null, null));
  }

  Code(MethodVisitor method) {
    super(Opcodes.ASM9, method);
  }

  static String descriptor(Object result, Object... parameters) {
    return Type.getMethodDescriptor(
        typeOf(result), Arrays.stream(parameters).map(Code::typeOf).toArray(Type[]::new));
  }

  static void implement(ClassNode node, Class<?> added) {
    node.interfaces.add(Type.getInternalName(added));
    node.signature = node.signature == null ? null : node.signature + Type.getDescriptor(added);
  }

  private static Type typeOf(Object type) {
    return type instanceof Class<?> known ? Type.getType(known) : (Type) type;
  }

  /** Calls the method of the runtime's that has this name and this many parameters. */
  void call(Class<?> owner, String name, int parameters) {
    for (Class<?> declarer = owner; ; declarer = declarer.getSuperclass()) {
      for (Method method : declarer.getDeclaredMethods()) {
        if (method.getName().equals(name)
            && method.getParameterCount() == parameters
            && !method.isBridge()) {
          boolean isStatic = (method.getModifiers() & Opcodes.ACC_STATIC) != 0;
          int opcode = isStatic ? Opcodes.INVOKESTATIC : Opcodes.INVOKEVIRTUAL;
          visitMethodInsn(
              opcode, Type.getInternalName(owner), name, Type.getMethodDescriptor(method), false);
          return;
        }
      }
    }
  }

  /** Takes a message and a primitive off the stack. */
  void putPrimitive(Type type) {
    call(Message.class, "put" + capitalised(type), 1);
  }

  /** Replaces a message with a primitive. */
  void getPrimitive(Type type) {
    call(Message.class, "get" + capitalised(type), 0);
  }

  /** Takes a message and a parameter or result off the stack. */
  void put(Value value) {
    if (value.slot() == null) {
      putPrimitive(value.shape().raw());
    } else {
      iconst(value.slot().number);
      call(Message.class, "putObject", 2);
    }
  }

  /** Replaces a message with a parameter or result, of its erased type. */
  void get(Value value, Type erased) {
    if (value.slot() == null) {
      getPrimitive(erased);
    } else {
      iconst(value.slot().number);
      call(Message.class, "getObject", 1);
      checkcast(erased);
    }
  }

  /** Where a branch lands with nothing on the stack. */
  void frame(Object... locals) {
    visitFrame(Opcodes.F_NEW, locals.length, locals, 0, new Object[0]);
  }

  void end(Type result) {
    areturn(result);
    end();
  }

  void end() {
    visitMaxs(0, 0);
    visitEnd();
  }

  private static String capitalised(Type primitive) {
    String name = primitive.getClassName();
    return name.substring(0, 1).toUpperCase(Locale.ROOT) + name.substring(1);
  }
}
