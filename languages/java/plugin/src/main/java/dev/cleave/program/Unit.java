package dev.cleave.program;

import java.lang.annotation.Annotation;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AnnotationNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.InnerClassNode;

/** One class file. There is one object for each, so they compare by identity. */
public final class Unit implements Comparable<Unit> {
  /** Who brings a class. */
  public enum Origin {
    /** The project, or a dependency that uses Cleave's annotations. */
    PROGRAM,
    LIBRARY,
    /** The JDK, or Cleave's own runtime. */
    PLATFORM
  }

  public final String name;
  public final Origin origin;

  /** Null for the platform's. */
  public final Archive archive;

  final String superName;
  final List<String> interfaces;
  private final ClassReader reader;
  private ClassNode node;

  Unit(byte[] bytes, Origin origin, Archive archive) {
    this.reader = new ClassReader(bytes);
    this.name = reader.getClassName();
    this.superName = reader.getSuperName();
    this.interfaces = List.of(reader.getInterfaces());
    this.origin = origin;
    this.archive = archive;
  }

  /** Shared, and so not to be changed. */
  public ClassNode node() {
    if (node == null) {
      node = new ClassNode();
      reader.accept(node, isPlatform() ? ClassReader.SKIP_CODE : ClassReader.SKIP_FRAMES);
    }
    return node;
  }

  /** A copy to change. */
  public ClassNode copy() {
    ClassNode copy = new ClassNode();
    reader.accept(copy, ClassReader.EXPAND_FRAMES);
    return copy;
  }

  public Type type() {
    return Type.getObjectType(name);
  }

  public boolean has(int access) {
    return (reader.getAccess() & access) != 0;
  }

  public boolean isPlatform() {
    return origin == Origin.PLATFORM;
  }

  public boolean isInterface() {
    return has(Opcodes.ACC_INTERFACE);
  }

  public boolean isConcrete() {
    return !has(Opcodes.ACC_INTERFACE | Opcodes.ACC_ABSTRACT);
  }

  public boolean isRecord() {
    return "java/lang/Record".equals(superName);
  }

  public boolean isEnum() {
    return "java/lang/Enum".equals(superName);
  }

  /** Whether it is anonymous or local, and so may hold what it has captured. */
  public boolean isLocal() {
    return node().outerClass != null;
  }

  /** The class whose object or method each of its own objects belongs to, if any. */
  Optional<String> enclosing() {
    // javac keeps the tables of enum switches in one, for all the classes of a file.
    if (has(Opcodes.ACC_SYNTHETIC)) {
      return Optional.empty();
    }
    if (isLocal()) {
      return Optional.of(node().outerClass)
          .filter(outer -> !isRecord() && !isEnum() && !isInterface());
    }
    return node().innerClasses.stream()
        .filter(inner -> inner.name.equals(name) && (inner.access & Opcodes.ACC_STATIC) == 0)
        .findFirst()
        .map((InnerClassNode inner) -> inner.outerName);
  }

  public Stream<Member> methods() {
    return node().methods.stream().map(method -> new Member(this, method));
  }

  public Optional<Member> method(String name, String descriptor) {
    return methods()
        .filter(it -> it.name().equals(name) && it.descriptor().equals(descriptor))
        .findFirst();
  }

  /** Those that a copy of one of its objects has, without its superclass's. */
  public List<FieldNode> copiedFields() {
    int uncopied = Opcodes.ACC_STATIC | Opcodes.ACC_TRANSIENT;
    return node().fields.stream().filter(field -> (field.access & uncopied) == 0).toList();
  }

  public Optional<AnnotationNode> annotation(Class<? extends Annotation> type) {
    return find(node().invisibleAnnotations, type);
  }

  static Optional<AnnotationNode> find(List<AnnotationNode> all, Class<? extends Annotation> type) {
    String descriptor = Type.getDescriptor(type);
    return Stream.ofNullable(all)
        .flatMap(List::stream)
        .filter(it -> it.desc.equals(descriptor))
        .findFirst();
  }

  @Override
  public int compareTo(Unit other) {
    return name.compareTo(other.name);
  }

  @Override
  public String toString() {
    return name.replace('/', '.');
  }
}
