package dev.cleave.program;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.signature.SignatureReader;
import org.objectweb.asm.signature.SignatureVisitor;
import org.objectweb.asm.tree.FieldNode;

/** The shapes of fields, parameters and supertypes, as they are in a given shape of their class. */
public final class Generics {
  private final Program program;

  Generics(Program program) {
    this.program = program;
  }

  /** The parameters and the result of a method. */
  public record Signature(List<Shape> parameters, Shape result) {}

  /** {@code within} is the method's class, or a subtype. */
  public Signature ofMethod(Member method, Shape within) {
    Parsed parsed = new Parsed(method.node().signature, variables(within, method.owner()));
    List<Shape> parameters = new ArrayList<>();
    Type[] erased = Type.getArgumentTypes(method.descriptor());
    // A signature lacks the parameters that the compiler has added.
    int next = 0;
    for (Type type : erased) {
      Shape written = next < parsed.parameters.size() ? parsed.parameters.get(next) : null;
      boolean isWritten =
          written != null
              && (parsed.parameters.size() == erased.length || written.raw().equals(type));
      parameters.add(narrowest(isWritten ? written : null, type));
      next += isWritten ? 1 : 0;
    }
    return new Signature(
        parameters, narrowest(parsed.result, Type.getReturnType(method.descriptor())));
  }

  public Shape ofField(Unit owner, FieldNode field, Shape within) {
    Shape[] written = {null};
    if (field.signature != null) {
      new SignatureReader(field.signature)
          .acceptType(new Builder(variables(within, owner), shape -> written[0] = shape));
    }
    return narrowest(written[0], Type.getType(field.desc));
  }

  /** The shape that a subtype has, if it is to be one of {@code base}. */
  public Shape ofSubtype(Unit subtype, Shape base) {
    if (subtype.type().equals(base.raw())) {
      return base;
    }
    // Each variable stands for itself, to see where it ends up.
    List<Shape> own =
        new Parsed(subtype.node().signature, Map.of())
            .formals.keySet().stream().map(name -> Shape.of(Type.getObjectType(name))).toList();
    Shape seen = asSupertype(new Shape(subtype.type(), own), base.raw());
    List<Shape> arguments = new ArrayList<>();
    for (Shape variable : own) {
      int position = seen == null ? -1 : seen.arguments().indexOf(variable);
      arguments.add(position < 0 ? Shape.OBJECT : base.argument(position));
    }
    return new Shape(subtype.type(), arguments);
  }

  private Shape asSupertype(Shape shape, Type wanted) {
    if (shape.raw().equals(wanted)) {
      return shape;
    }
    for (Shape parent : parents(shape)) {
      if (program.isSubtype(parent.raw(), wanted)) {
        return asSupertype(parent, wanted);
      }
    }
    return null;
  }

  private List<Shape> parents(Shape shape) {
    Unit unit = program.find(shape.raw()).orElseThrow();
    return unit.node().signature != null
        ? new Parsed(unit.node().signature, bind(unit, shape)).parents
        : program.parents(unit).map(parent -> Shape.of(parent.type())).toList();
  }

  private Map<String, Shape> variables(Shape within, Unit owner) {
    Shape seen = asSupertype(within, owner.type());
    return bind(owner, seen == null ? Shape.of(owner.type()) : seen);
  }

  /** A variable that nothing is known of stands for its bound. */
  private Map<String, Shape> bind(Unit unit, Shape shape) {
    Map<String, Shape> bound = new HashMap<>();
    new Parsed(unit.node().signature, Map.of())
        .formals.forEach((name, limit) -> {
          Shape argument = shape.argument(bound.size());
          bound.put(name, argument.equals(Shape.OBJECT) ? limit : argument);
        });
    return bound;
  }

  private Shape narrowest(Shape written, Type erased) {
    return written != null && program.isSubtype(written.raw(), erased)
        ? written.bounded()
        : Shape.of(erased);
  }

  /** The signature of a class or method, which may be null. */
  private static final class Parsed extends SignatureVisitor {
    /** With the first bound of each. */
    final Map<String, Shape> formals = new LinkedHashMap<>();

    final List<Shape> parents = new ArrayList<>();
    final List<Shape> parameters = new ArrayList<>();
    Shape result;
    private final Map<String, Shape> variables;
    private String formal;

    Parsed(String signature, Map<String, Shape> given) {
      super(Opcodes.ASM9);
      variables = new HashMap<>(given);
      if (signature != null) {
        new SignatureReader(signature).accept(this);
      }
    }

    @Override
    public void visitFormalTypeParameter(String name) {
      formal = name;
    }

    @Override
    public SignatureVisitor visitClassBound() {
      return new Builder(
          variables,
          bound -> {
            formals.putIfAbsent(formal, bound);
            variables.putIfAbsent(formal, bound);
          });
    }

    @Override
    public SignatureVisitor visitInterfaceBound() {
      return visitClassBound();
    }

    @Override
    public SignatureVisitor visitSuperclass() {
      return new Builder(variables, parents::add);
    }

    @Override
    public SignatureVisitor visitInterface() {
      return visitSuperclass();
    }

    @Override
    public SignatureVisitor visitParameterType() {
      return new Builder(variables, parameters::add);
    }

    @Override
    public SignatureVisitor visitReturnType() {
      return new Builder(variables, shape -> result = shape);
    }

    @Override
    public SignatureVisitor visitExceptionType() {
      return new Builder(variables, _ -> {});
    }
  }

  /** One type in a signature. A wildcard stands for its bound, upper or lower. */
  private static final class Builder extends SignatureVisitor {
    private final Map<String, Shape> variables;
    private final Consumer<Shape> done;
    private final List<Shape> arguments = new ArrayList<>();
    private String name;

    Builder(Map<String, Shape> variables, Consumer<Shape> done) {
      super(Opcodes.ASM9);
      this.variables = variables;
      this.done = done;
    }

    @Override
    public void visitBaseType(char descriptor) {
      done.accept(Shape.of(Type.getType(String.valueOf(descriptor))));
    }

    @Override
    public void visitTypeVariable(String variable) {
      done.accept(variables.getOrDefault(variable, Shape.OBJECT));
    }

    @Override
    public SignatureVisitor visitArrayType() {
      return new Builder(variables, element -> done.accept(element.array()));
    }

    @Override
    public void visitClassType(String className) {
      name = className;
    }

    @Override
    public void visitInnerClassType(String inner) {
      name += "$" + inner;
      arguments.clear();
    }

    @Override
    public void visitTypeArgument() {
      arguments.add(Shape.OBJECT);
    }

    @Override
    public SignatureVisitor visitTypeArgument(char wildcard) {
      return new Builder(variables, arguments::add);
    }

    @Override
    public void visitEnd() {
      done.accept(new Shape(Type.getObjectType(name), List.copyOf(arguments)));
    }
  }
}
