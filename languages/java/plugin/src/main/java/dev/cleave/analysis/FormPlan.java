package dev.cleave.analysis;

import dev.cleave.program.Shape;
import dev.cleave.program.Unit;
import dev.cleave.wire.Form.Kind;
import java.util.ArrayList;
import java.util.List;

/** What a {@link dev.cleave.wire.Form} is to be. */
public final class FormPlan {
  public final Kind kind;
  public final Shape shape;

  /** Null for an array. */
  public final Unit unit;

  public final Direction direction;
  public final List<SlotPlan> parts = new ArrayList<>();

  /** Of an interface, the methods that its proxy forwards. */
  public final List<Crossing> methods = new ArrayList<>();

  public int number;

  FormPlan(Kind kind, Shape shape, Unit unit, Direction direction) {
    this.kind = kind;
    this.shape = shape;
    this.unit = unit;
    this.direction = direction;
  }

  public boolean isReference() {
    return kind == Kind.OBJECT || kind == Kind.INTERFACE;
  }

  public boolean isFailure() {
    return kind == Kind.HOSTS_FAILURE || kind == Kind.PUBLIC_FAILURE || kind == Kind.HIDDEN_FAILURE;
  }

  /** Whether the receiver learns more than which object or which class it is. */
  boolean carriesData() {
    return !isReference() && kind != Kind.HIDDEN_FAILURE;
  }
}
