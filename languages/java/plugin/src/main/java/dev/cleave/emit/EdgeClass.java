package dev.cleave.emit;

import dev.cleave.analysis.Boundary;
import dev.cleave.analysis.Crossing;
import dev.cleave.analysis.Direction;
import dev.cleave.analysis.FormPlan;
import dev.cleave.analysis.SlotPlan;
import dev.cleave.host.HostEdge;
import dev.cleave.wire.Arrival;
import dev.cleave.wire.CannotCrossException;
import dev.cleave.wire.Edge;
import dev.cleave.wire.Form.Kind;
import dev.cleave.wire.Message;
import dev.cleave.wire.Slot;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.objectweb.asm.Label;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;

/** The subclass of {@link Edge} for one view: its tables, and the switches that they lead to. */
final class EdgeClass {
  private static final String ENCLAVE_EDGE = "dev/cleave/enclave/EnclaveEdge";

  private final ClassNode node = new ClassNode();
  private final View view;
  private final Boundary boundary;
  private final Codecs codecs;

  private EdgeClass(View view, Codecs codecs) {
    this.view = view;
    this.boundary = view.boundary();
    this.codecs = codecs;
  }

  static ClassNode of(View view, Codecs codecs) {
    EdgeClass edge = new EdgeClass(view, codecs);
    String base = view.isInside() ? ENCLAVE_EDGE : Type.getInternalName(HostEdge.class);
    edge.node.visit(
        Opcodes.V25,
        Code.HIDDEN | Opcodes.ACC_FINAL,
        view.edge().getInternalName(),
        null,
        base,
        null);
    edge.addInstance();
    edge.addConstructor();
    edge.addServe();
    edge.addCodecs();
    return edge.node;
  }

  private void addInstance() {
    node.visitField(
        Code.HIDDEN | Opcodes.ACC_STATIC | Opcodes.ACC_FINAL,
        "EDGE",
        view.edge().getDescriptor(),
        null,
        null);
    Code code = new Code(node, Opcodes.ACC_STATIC, "<clinit>", "()V");
    code.anew(view.edge());
    code.dup();
    code.invokespecial(node.name, "<init>", "()V", false);
    code.putstatic(node.name, "EDGE", view.edge().getDescriptor());
    if (view.isInside()) {
      view.loadEdge(code);
      code.invokestatic(ENCLAVE_EDGE, "install", "(L" + ENCLAVE_EDGE + ";)V", false);
    }
    code.end(Type.VOID_TYPE);
  }

  private void addConstructor() {
    Code code = new Code(node, Opcodes.ACC_PRIVATE, "<init>", "()V");
    code.load(0, view.edge());
    if (!view.isInside()) {
      code.iconst(view.number());
    }
    code.aconst(boundary.side.enclave());
    code.iconst(boundary.forms().size());
    code.iconst(boundary.slots().size());
    Stream<SlotPlan> runtimes = Stream.of(Direction.values()).map(boundary.runtimeFailures::get);
    code.aconst(
        text(
            Stream.concat(runtimes, boundary.crossings().stream().map(it -> it.failures))
                .mapToInt(it -> it.number)));
    code.invokespecial(
        node.superName,
        "<init>",
        (view.isInside() ? "(" : "(I") + "Ljava/lang/String;IILjava/lang/String;)V",
        false);
    for (SlotPlan slot : boundary.slots()) {
      code.load(0, view.edge());
      code.tconst(slot.shape.raw());
      code.aconst(text(slot.forms.stream().mapToInt(it -> it.number)));
      code.call(Edge.class, "slot", 2);
    }
    for (FormPlan form : boundary.forms()) {
      code.load(0, view.edge());
      code.getstatic(
          Type.getInternalName(Kind.class), form.kind.name(), Type.getDescriptor(Kind.class));
      code.tconst(form.shape.raw());
      code.aconst(text(form.parts.stream().mapToInt(it -> it.number)));
      code.call(Edge.class, "form", 3);
    }
    code.load(0, view.edge());
    code.call(Edge.class, "link", 0);
    code.end(Type.VOID_TYPE);
  }

  /** A constant that holds numbers. */
  private static String text(IntStream numbers) {
    StringBuilder text = new StringBuilder();
    numbers.forEach(number -> text.append((char) number));
    return text.toString();
  }

  private void addServe() {
    List<Crossing> served =
        boundary.crossings().stream().filter(it -> it.direction == view.incoming()).toList();
    served.stream().filter(it -> it.face != null).forEach(it -> Relays.add(node, view, it));
    addSwitch(
        "serve",
        Code.descriptor(void.class, int.class, Message.class),
        served,
        it -> it.number,
        (code, crossing) -> {
          code.load(2, Code.MESSAGE);
          String owner = crossing.face == null ? crossing.method.owner().name : node.name;
          code.invokestatic(owner, view.relayOf(crossing), Relays.DESCRIPTOR, false);
        });
  }

  private void addCodecs() {
    List<FormPlan> received =
        boundary.forms().stream().filter(it -> it.direction == view.incoming()).toList();
    addSwitch(
        "read",
        Code.descriptor(Object.class, int.class, Message.class, Slot[].class),
        received.stream()
            .filter(it -> it.kind == Kind.ARRAY || it.kind == Kind.ENUM || hasCodec(it))
            .toList(),
        it -> it.number,
        this::read);
    addSwitch(
        "write",
        Code.descriptor(void.class, int.class, Object.class, Message.class, Slot[].class),
        boundary.forms().stream()
            .filter(it ->
                it.direction != view.incoming() && hasCodec(it) && it.kind != Kind.HIDDEN_FAILURE)
            .toList(),
        it -> it.number,
        (code, form) -> codecs.callWriter(code, form.unit, 2));
    addSwitch(
        "newProxy",
        Code.descriptor(Object.class, int.class, Arrival.class),
        received.stream().filter(FormPlan::isReference).toList(),
        it -> it.number,
        (code, form) -> {
          Type proxy = form.kind == Kind.OBJECT ? form.unit.type() : view.proxyOf(form);
          code.anew(proxy);
          code.dup();
          code.load(2, Type.getType(Arrival.class));
          code.invokespecial(proxy.getInternalName(), "<init>", Proxies.CONSTRUCTOR, false);
        });
  }

  static boolean hasCodec(FormPlan form) {
    return form.kind == Kind.FIELDS
        || form.isFailure() && !form.unit.type().equals(Type.getType(CannotCrossException.class));
  }

  private void read(Code code, FormPlan form) {
    if (form.kind == Kind.ARRAY) {
      code.load(2, Code.MESSAGE);
      code.iconst(Character.BYTES);
      code.call(Message.class, "getCount", 1);
      code.newarray(form.shape.argument(0).raw());
    } else if (form.kind == Kind.ENUM) {
      code.invokestatic(form.unit.name, "values", Code.descriptor(form.shape.array().raw()), false);
    } else {
      codecs.callReader(code, form.unit, 2);
    }
  }

  /** A method that switches on its first parameter. Any other number breaks the protocol. */
  private <T> void addSwitch(
      String name,
      String descriptor,
      List<T> cases,
      ToIntFunction<T> number,
      BiConsumer<Code, T> body) {
    Code code = new Code(node, Opcodes.ACC_PROTECTED, name, descriptor);
    Object[] locals =
        Stream.concat(
                Stream.of(node.name, Opcodes.INTEGER),
                Stream.of(Type.getArgumentTypes(descriptor)).skip(1).map(Type::getInternalName))
            .toArray();
    Label[] labels = cases.stream().map(it -> new Label()).toArray(Label[]::new);
    Label unknown = new Label();
    code.load(1, Type.INT_TYPE);
    code.lookupswitch(unknown, cases.stream().mapToInt(number).toArray(), labels);
    for (int i = 0; i < labels.length; i++) {
      code.mark(labels[i]);
      code.frame(locals);
      body.accept(code, cases.get(i));
      code.areturn(Type.getReturnType(descriptor));
    }
    code.mark(unknown);
    code.frame(locals);
    code.load(0, view.edge());
    code.aconst(null);
    code.call(Edge.class, "fail", 1);
    code.athrow();
    code.end();
  }
}
