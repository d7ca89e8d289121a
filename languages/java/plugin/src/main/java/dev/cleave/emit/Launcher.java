package dev.cleave.emit;

import dev.cleave.Trusted;
import dev.cleave.program.Member;
import dev.cleave.program.Program;
import dev.cleave.program.Unit;
import org.objectweb.asm.AnnotationVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** The one trusted class of a whole program. Its proxy is what the jar starts. */
public final class Launcher {
  private static final String MAIN = "([Ljava/lang/String;)V";

  private static final String RUNNER = "dev/cleave/enclave/WholeProgram";

  private Launcher() {}

  /** It is in the program's own package, since a main class need not be public. */
  public static byte[] of(Unit unit, Member main) {
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    writer.visit(
        Opcodes.V25,
        Opcodes.ACC_PUBLIC,
        Program.launcherOf(unit.name),
        null,
        "java/lang/Object",
        null);
    AnnotationVisitor annotation = writer.visitAnnotation(Type.getDescriptor(Trusted.class), false);
    annotation.visit("value", "whole");
    annotation.visitEnd();

    Code code = new Code(writer, Opcodes.ACC_PUBLIC | Opcodes.ACC_STATIC, "main", MAIN);
    Label start = new Label();
    Label end = new Label();
    code.visitTryCatchBlock(start, end, end, null);
    code.invokestatic(RUNNER, "begin", "()V", false);
    code.mark(start);
    if (main.isVirtual()) {
      code.anew(unit.type());
      code.dup();
      code.invokespecial(unit.name, "<init>", "()V", false);
    }
    if (main.descriptor().equals(MAIN)) {
      code.load(0, Code.OBJECT_TYPE);
    }
    int call = main.isVirtual() ? Opcodes.INVOKEVIRTUAL : Opcodes.INVOKESTATIC;
    code.visitMethodInsn(call, unit.name, "main", main.descriptor(), unit.isInterface());
    code.aconst(null);
    code.mark(end);
    code.visitFrame(Opcodes.F_NEW, 0, new Object[0], 1, new Object[] {"java/lang/Throwable"});
    code.invokestatic(RUNNER, "end", "(Ljava/lang/Throwable;)V", false);
    code.end(Type.VOID_TYPE);
    return writer.toByteArray();
  }
}
