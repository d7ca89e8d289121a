package dev.cleave.program;

import java.util.List;
import java.util.stream.Collectors;
import org.objectweb.asm.Type;

/** A type with its arguments, and no variables. An array's one argument is its element. */
public record Shape(Type raw, List<Shape> arguments) {
  public static final Shape OBJECT = of(Type.getType(Object.class));

  /** A type such as {@code Node<Node<T>>} can grow without end. */
  private static final int DEEPEST = 8;

  public static Shape of(Type raw) {
    return raw.getSort() == Type.ARRAY
        ? of(Type.getType(raw.getDescriptor().substring(1))).array()
        : new Shape(raw, List.of());
  }

  public static Shape of(Class<?> type) {
    return of(Type.getType(type));
  }

  public Shape array() {
    return new Shape(Type.getType("[" + raw.getDescriptor()), List.of(this));
  }

  public boolean isPrimitive() {
    return raw.getSort() < Type.ARRAY;
  }

  public boolean isArray() {
    return raw.getSort() == Type.ARRAY;
  }

  /** A raw type has Object for each. */
  public Shape argument(int index) {
    return index < arguments.size() ? arguments.get(index) : OBJECT;
  }

  Shape bounded() {
    return cut(DEEPEST);
  }

  private Shape cut(int depth) {
    return depth == 0
        ? of(raw)
        : new Shape(raw, arguments.stream().map(it -> it.cut(depth - 1)).toList());
  }

  /** With whole names, so that no two shapes share one. */
  public String key() {
    return raw + arguments.stream().map(Shape::key).collect(Collectors.joining("", "<", ">"));
  }

  /** Without its package, if it is the JDK's. */
  static String shortName(Type type) {
    String name = type.getClassName();
    return name.startsWith("java.") ? name.substring(name.lastIndexOf('.') + 1) : name;
  }

  @Override
  public String toString() {
    if (isArray()) {
      return argument(0) + "[]";
    }
    String inner = arguments.stream().map(Shape::toString).collect(Collectors.joining(", "));
    return shortName(raw) + (arguments.isEmpty() ? "" : "<" + inner + ">");
  }
}
