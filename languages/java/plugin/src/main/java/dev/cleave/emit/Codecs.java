package dev.cleave.emit;

import dev.cleave.analysis.Rules;
import dev.cleave.program.Member;
import dev.cleave.program.Program;
import dev.cleave.program.Unit;
import dev.cleave.wire.FailureForm;
import dev.cleave.wire.Message;
import dev.cleave.wire.Slot;
import java.util.List;
import org.objectweb.asm.Label;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldNode;

/**
 * The methods that copy a class's fields. They are in the class itself, so they need no reflection.
 * Each takes the slots of its fields that are not primitive, with its superclass's first.
 */
final class Codecs {
  private static final Type SLOTS = Type.getType(Slot[].class);
  private static final String READS = Code.descriptor(void.class, Message.class, SLOTS);
  private static final String WRITE = "cleave$write";
  private static final String READ_RECORD = "cleave$read";

  private final Program program;
  private final Rules rules;

  Codecs(Program program) {
    this.program = program;
    this.rules = new Rules(program);
  }

  /** Writes the object in one local, to the message and with the slots in the next two. */
  void callWriter(Code code, Unit unit, int local) {
    if (unit.isPlatform()) {
      code.load(local + 1, Code.MESSAGE);
      code.load(local, Code.OBJECT_TYPE);
      code.checkcast(unit.type());
      code.call(Throwable.class, "getMessage", 0);
      code.call(Message.class, "putText", 1);
      return;
    }
    code.load(local, Code.OBJECT_TYPE);
    code.checkcast(unit.type());
    code.load(local + 1, Code.MESSAGE);
    code.load(local + 2, SLOTS);
    code.invokestatic(
        unit.name, WRITE, Code.descriptor(void.class, unit.type(), Message.class, SLOTS), false);
  }

  /** Leaves a new object, from the message in one local and the slots in the next. */
  void callReader(Code code, Unit unit, int local) {
    if (!unit.isRecord()) {
      code.anew(unit.type());
      code.dup();
    }
    if (unit.isPlatform()) {
      constructFailure(code, unit, local);
      return;
    }
    code.load(local, Code.MESSAGE);
    code.load(local + 1, SLOTS);
    if (unit.isRecord()) {
      code.invokestatic(
          unit.name, READ_RECORD, Code.descriptor(unit.type(), Message.class, SLOTS), false);
    } else {
      code.invokespecial(unit.name, "<init>", READS, false);
    }
  }

  void add(ClassNode node, Unit unit) {
    Unit base = program.superclass(unit).orElseThrow();
    int firstSlot =
        (int)
            program.lineage(base).stream()
                .filter(it -> !it.isPlatform())
                .flatMap(it -> it.copiedFields().stream())
                .filter(Codecs::hasSlot)
                .count();
    addWriter(node, unit, base, firstSlot);
    if (unit.isRecord()) {
      addRecordReader(node, unit);
    } else {
      addConstructor(node, unit, base, firstSlot);
    }
  }

  private void addWriter(ClassNode node, Unit unit, Unit base, int firstSlot) {
    Code code =
        new Code(
            node,
            Code.HIDDEN | Opcodes.ACC_STATIC,
            WRITE,
            Code.descriptor(void.class, unit.type(), Message.class, SLOTS));
    if (!base.isPlatform()) {
      callWriter(code, base, 0);
    } else if (program.isSubtype(base, Throwable.class)) {
      // An override may add to the message, and would do so again on the other side.
      code.load(1, Code.MESSAGE);
      code.load(0, unit.type());
      code.invokespecial(base.name, "getMessage", "()Ljava/lang/String;", false);
      code.call(Message.class, "putText", 1);
    }
    int slot = firstSlot;
    for (FieldNode field : unit.copiedFields()) {
      if (hasSlot(field)) {
        loadSlot(code, 2, slot++);
      } else {
        code.load(1, Code.MESSAGE);
      }
      code.load(0, unit.type());
      code.getfield(unit.name, field.name, field.desc);
      if (hasSlot(field)) {
        code.load(1, Code.MESSAGE);
        code.call(Slot.class, "write", 2);
      } else {
        code.putPrimitive(Type.getType(field.desc));
      }
    }
    code.end(Type.VOID_TYPE);
  }

  /** A record is made by its own constructor, which checks what it is given. */
  private static void addRecordReader(ClassNode node, Unit unit) {
    Code code =
        new Code(
            node,
            Code.HIDDEN | Opcodes.ACC_STATIC,
            READ_RECORD,
            Code.descriptor(unit.type(), Message.class, SLOTS));
    code.anew(unit.type());
    code.dup();
    List<FieldNode> fields = unit.copiedFields();
    int slot = 0;
    for (FieldNode field : fields) {
      slot = readField(code, field, 0, slot);
    }
    code.invokespecial(
        unit.name,
        "<init>",
        Code.descriptor(void.class, fields.stream().map(it -> Type.getType(it.desc)).toArray()),
        false);
    code.end(unit.type());
  }

  /** The object is known before its fields are read, so that they can lead back to it. */
  private void addConstructor(ClassNode node, Unit unit, Unit base, int firstSlot) {
    boolean isFailure = program.isSubtype(unit, Throwable.class);
    Code code = new Code(node, Code.HIDDEN, "<init>", READS);
    code.load(0, unit.type());
    if (!base.isPlatform()) {
      code.load(1, Code.MESSAGE);
      code.load(2, SLOTS);
      code.invokespecial(base.name, "<init>", READS, false);
    } else {
      if (isFailure) {
        constructFailure(code, base, 1);
      } else {
        code.invokespecial(base.name, "<init>", "()V", false);
      }
      code.load(1, Code.MESSAGE);
      code.load(0, unit.type());
      code.call(Message.class, "begin", 1);
    }
    // An exception that is hidden has no slots, and its fields stay empty.
    Label done = new Label();
    code.load(2, SLOTS);
    code.ifnull(done);
    int slot = firstSlot;
    for (FieldNode field : unit.copiedFields()) {
      code.load(0, unit.type());
      slot = readField(code, field, 1, slot);
      code.putfield(unit.name, field.name, field.desc);
    }
    code.mark(done);
    code.frame(unit.name);
    code.end(Type.VOID_TYPE);
  }

  /** Initialises the exception on the stack by a constructor of the JDK's. */
  private void constructFailure(Code code, Unit base, int local) {
    final int text = local + 2;
    code.load(local, Code.MESSAGE);
    code.load(local + 1, SLOTS);
    code.call(FailureForm.class, "messageOf", 2);
    code.store(text, Code.OBJECT_TYPE);
    Member constructor = rules.failureConstructor(base).orElseThrow();
    for (Type parameter : Type.getArgumentTypes(constructor.descriptor())) {
      if (Rules.isText(parameter)) {
        code.load(text, Code.OBJECT_TYPE);
      } else if (parameter.equals(Type.INT_TYPE)) {
        code.iconst(0);
      } else {
        code.anew(parameter);
        code.dup();
        code.invokespecial(parameter.getInternalName(), "<init>", "()V", false);
      }
    }
    code.invokespecial(base.name, "<init>", constructor.descriptor(), false);
  }

  /** Returns the next slot. */
  private static int readField(Code code, FieldNode field, int local, int slot) {
    if (!hasSlot(field)) {
      code.load(local, Code.MESSAGE);
      code.getPrimitive(Type.getType(field.desc));
      return slot;
    }
    loadSlot(code, local + 1, slot);
    code.load(local, Code.MESSAGE);
    code.call(Slot.class, "read", 1);
    code.checkcast(Type.getType(field.desc));
    return slot + 1;
  }

  private static void loadSlot(Code code, int local, int slot) {
    code.load(local, SLOTS);
    code.iconst(slot);
    code.aload(Code.OBJECT_TYPE);
  }

  private static boolean hasSlot(FieldNode field) {
    return Type.getType(field.desc).getSort() >= Type.ARRAY;
  }
}
