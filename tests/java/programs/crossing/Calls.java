package crossing;

import static crossing.Main.failureOf;
import static crossing.Main.show;

import dev.cleave.Declassify;
import dev.cleave.Trusted;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.IntSupplier;
import java.util.function.LongBinaryOperator;
import java.util.function.Supplier;

/** Constructors, methods, inheritance and identity. */
final class Calls {
  private Calls() {}

  interface Figure {
    @Declassify
    double area();

    default String describe() {
      return "area " + area();
    }
  }

  abstract static class Template {
    abstract int step();

    int twice() {
      return step() + step();
    }
  }

  @Trusted
  abstract static class Polygon implements Figure {
    private static int made;
    protected final double side;

    Polygon(double side) {
      this.side = side;
      made++;
    }

    @Declassify
    static int made() {
      return made;
    }

    @Declassify
    String name() {
      return "polygon";
    }

    Polygon self() {
      return this;
    }

    static Polygon regular(int corners) {
      return corners == 4 ? new Square(2) : corners == 3 ? new Triangle(2) : null;
    }
  }

  static class Square extends Polygon implements Comparable<Square> {
    Square(long whole, boolean isHalf) {
      this(isHalf ? whole / 2.0 : new StringBuilder("" + whole).length() + whole - 1);
    }

    Square(double side) {
      super(side);
    }

    @Override
    public double area() {
      return side * side;
    }

    @Override
    String name() {
      return "square " + super.name();
    }

    @Override
    Square self() {
      return this;
    }

    @Override
    @Declassify
    public int compareTo(Square other) {
      return Double.compare(side, other.side);
    }

    @Override
    @Declassify
    public boolean equals(Object other) {
      return other instanceof Square square && square.side == side;
    }

    @Override
    @Declassify
    public int hashCode() {
      return Double.hashCode(side);
    }

    @Override
    @Declassify
    public String toString() {
      return "square of " + side;
    }
  }

  static final class Triangle extends Polygon {
    private final double height;

    /** Its prologue has locals, branches and objects of its own, and sets a field. */
    Triangle(double side) {
      if (side <= 0) {
        throw new IllegalArgumentException("side " + side);
      }
      double root;
      try {
        root = Math.sqrt(Integer.parseInt(new StringBuilder("three").toString()));
      } catch (NumberFormatException _) {
        root = Math.sqrt(3);
      }
      height = side * root / 2;
      super(side);
    }

    @Override
    public double area() {
      return side * height / 2;
    }
  }

  record Circle(double radius) implements Figure {
    @Override
    public double area() {
      return Math.PI * radius * radius;
    }
  }

  @Trusted
  static final class Counter extends Template {
    private final List<Figure> figures = new ArrayList<>();
    private int count;

    @Override
    @Declassify
    int step() {
      return ++count;
    }

    @Declassify
    private int privately() {
      return -count;
    }

    @Declassify
    static String primitives(boolean z, byte b, char c, short s, int i, long j, float f, double d) {
      return z + " " + b + " " + (int) c + " " + s + " " + i + " " + j + " " + f + " " + d;
    }

    @Declassify
    static long product(long one, long other) {
      return one * other;
    }

    @Declassify
    double add(Figure... more) {
      figures.addAll(List.of(more));
      return figures.stream().mapToDouble(Figure::area).sum();
    }

    @Declassify
    Figure figure(int index) {
      return figures.get(index);
    }

    @Declassify
    IntSupplier stepper() {
      return this::step;
    }

    @Declassify
    Iterator<String> countdown() {
      return new Iterator<>() {
        private int left = count;

        @Override
        public boolean hasNext() {
          return left > 0;
        }

        @Override
        public String next() {
          return "t-" + left--;
        }
      };
    }

    final class Cursor {
      @Declassify
      int peek() {
        return count;
      }
    }
  }

  @Trusted("other")
  static final class Elsewhere {
    private long total;

    @Declassify
    long add(long amount) {
      return total += amount;
    }
  }

  static void run() {
    show(
        "primitives",
        Counter.primitives(true, (byte) -1, '\uffff', (short) -2, -3, Long.MIN_VALUE, -0f, 1e300));
    Square square = new Square(6, true);
    show("constructors", square.area() + " " + new Square(5, false).area() + " " + Polygon.made());
    show("prologue", new Triangle(4).area() + " " + failureOf(() -> new Triangle(0)).getClass());
    Polygon polygon = square;
    show("override", polygon.name() + " " + Polygon.regular(3).name());
    show("same proxy", polygon.self() == square);
    show("class", Polygon.regular(4).getClass().getName() + " " + Polygon.regular(5));
    show("default method", square.describe());
    List<Square> squares = new ArrayList<>(List.of(new Square(9), square, new Square(1)));
    squares.sort(null);
    show("sorted", squares);
    Set<Object> set = new HashSet<>(List.of(new Square(3), square, "text", new Thread()));
    show("equals", set.size() + " " + square.equals(new Thread()) + " " + square.equals(null));

    Supplier<Counter> maker = Counter::new;
    Counter counter = maker.get();
    LongBinaryOperator product = Counter::product;
    show(
        "references",
        product.applyAsLong(6, 7) + " " + counter.twice() + " " + counter.privately());
    Figure lambda = () -> 0.5;
    show("interface", counter.add(square, new Circle(1), lambda));
    show("back", (counter.figure(0) == square) + " " + counter.figure(1));
    show("lambda back", counter.figure(2) == lambda);
    IntSupplier stepper = counter.stepper();
    show("enclave's lambda", stepper.getAsInt() + " " + stepper.getAsInt());
    counter.countdown().forEachRemaining(it -> show("iterator", it));
    show("inner class", counter.new Cursor().peek());
    Elsewhere elsewhere = new Elsewhere();
    show("second enclave", elsewhere.add(counter.step()) + " " + elsewhere.add(counter.step()));
  }
}
