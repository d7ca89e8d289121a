package dev.cleave.analysis;

import dev.cleave.program.Member;
import dev.cleave.program.Shape;
import java.util.ArrayList;
import java.util.List;

/** A method that one side calls on the other: an entry or a callback. */
public final class Crossing {
  /** A parameter or result. The slot is null for a primitive or void. */
  public record Value(Shape shape, SlotPlan slot) {}

  public final Member method;

  /** The interface through which it is called, or null if it is of a class with a side. */
  public final FormPlan face;

  /** That of its arguments. */
  public final Direction direction;

  public final List<Value> parameters = new ArrayList<>();
  public Value result;
  public SlotPlan failures;

  /** Of a constructor, the form of its object. */
  public FormPlan newborn;

  public int number;

  /** Its declaration, or for a method of the platform's, the signature that has its interface. */
  final Place place;

  Crossing(Member method, FormPlan face, Direction direction, Place place) {
    this.method = method;
    this.face = face;
    this.direction = direction;
    this.place = place;
  }

  /** The values that leave the enclave through it. */
  List<Value> outflow() {
    return direction == Direction.IN ? List.of(result) : parameters;
  }

  List<Value> inflow() {
    return direction == Direction.IN ? parameters : List.of(result);
  }

  @Override
  public String toString() {
    return face == null ? method.toString() : method + " of " + face.shape;
  }
}
