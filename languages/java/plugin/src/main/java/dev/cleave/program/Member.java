package dev.cleave.program;

import java.lang.annotation.Annotation;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.MethodNode;

/** A method or constructor. */
public record Member(Unit owner, MethodNode node) {
  public String name() {
    return node.name;
  }

  public String descriptor() {
    return node.desc;
  }

  public boolean has(int access) {
    return (node.access & access) != 0;
  }

  public boolean has(Class<? extends Annotation> annotation) {
    return Unit.find(node.invisibleAnnotations, annotation).isPresent();
  }

  public boolean isConstructor() {
    return node.name.equals("<init>");
  }

  public boolean isVirtual() {
    return !has(Opcodes.ACC_STATIC | Opcodes.ACC_PRIVATE) && !isConstructor();
  }

  /** As people write it, such as {@code bank.Account.deposit(long, String)}. */
  @Override
  public String toString() {
    String parameters =
        Arrays.stream(Type.getArgumentTypes(node.desc))
            .map(Shape::shortName)
            .collect(Collectors.joining(", ", "(", ")"));
    return (isConstructor() ? "new " + owner : owner + "." + node.name) + parameters;
  }
}
