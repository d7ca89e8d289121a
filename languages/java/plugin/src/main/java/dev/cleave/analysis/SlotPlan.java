package dev.cleave.analysis;

import dev.cleave.program.Shape;
import dev.cleave.program.Unit;
import java.util.List;

/** What a {@link dev.cleave.wire.Slot} is to be. */
public final class SlotPlan {
  public final Shape shape;
  public final Direction direction;

  /** In the order in which they are tried. They grow as more code proves reachable. */
  public List<FormPlan> forms = List.of();

  public int number;

  /** If it is for what a method throws, the classes that it declares; else null. */
  final List<Unit> declared;

  /** Where it was first needed. */
  final Place place;

  SlotPlan(Shape shape, Direction direction, List<Unit> declared, Place place) {
    this.shape = shape;
    this.direction = direction;
    this.declared = declared;
    this.place = place;
  }
}
