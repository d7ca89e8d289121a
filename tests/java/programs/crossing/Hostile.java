package crossing;

import static crossing.Main.failureOf;
import static crossing.Main.show;

import dev.cleave.Declassify;
import dev.cleave.Trusted;
import dev.cleave.wire.Arrival;
import dev.cleave.wire.Edge;
import dev.cleave.wire.Message;
import dev.cleave.wire.Remote;
import java.util.List;

/** A host that writes its own messages, to the entry whose number it is given. */
final class Hostile {
  private static final char AGAIN = 1;
  private static final char HOME = 2;
  private static final char FIRST_FORM = 3;

  private Hostile() {}

  @Trusted
  static final class Safe {
    private final String contents = "gold";

    Safe(int code) {
      if (code != 1234) {
        throw new IllegalArgumentException();
      }
    }

    @Declassify
    String open(List<Values.Term> words) {
      return contents + " " + words;
    }
  }

  // The forms of a Term are in the order of their names, of which Constant is the first.
  private static final char LITERAL = FIRST_FORM + 1;
  private static final char SUM = FIRST_FORM + 2;

  private static Edge edge() throws ReflectiveOperationException {
    return (Edge) Class.forName("dev.cleave.generated.Enclave_trusted").getField("EDGE").get(null);
  }

  /** Returns what a failed constructor has left behind. */
  private static Remote halfMade(int constructor) throws ReflectiveOperationException {
    Remote proxy =
        (Remote) (Object) Safe.class.getConstructor(Arrival.class).newInstance(edge().reserve(0));
    Message message = edge().request(constructor, proxy);
    message.putInt(0);
    show("constructor", failureOf(message::call).getClass());
    return proxy;
  }

  /** The constructor's entry has the number before that of {@code open}. */
  static void run(String attack, int open) throws ReflectiveOperationException {
    Safe safe = new Safe(1234);
    show("honestly", safe.open(List.of(new Values.Literal(1))));
    Remote target =
        switch (attack) {
          case "other-class" -> (Remote) (Object) new Lifetimes.Cell(1, 0);
          case "half-made" -> halfMade(open - 1);
          default -> (Remote) (Object) safe;
        };
    Message message =
        switch (attack) {
          case "no-target" -> edge().request(open);
          case "no-such-entry" -> edge().request(60_000, target);
          case "constructed-twice" -> edge().request(open - 1, target);
          default -> edge().request(open, target);
        };
    switch (attack) {
      case "constructed-twice" -> message.putInt(1234);
      case "cut-short" -> message.putByte((byte) 0);
      case "no-such-form" -> message.putChar((char) 99);
      case "no-such-reference" -> message.putChar(HOME);
      case "huge-count" -> list(message, Integer.MAX_VALUE);
      case "negative-count" -> list(message, -1);
      case "list-as-element" -> {
        list(message, 1);
        message.putChar(AGAIN);
        message.putInt(0);
      }
      case "invalid-record" -> literal(message, Long.MIN_VALUE);
      case "too-deep" -> {
        list(message, 1);
        for (int i = 0; i < 10_000; i++) {
          message.putChar(SUM);
        }
      }
      default -> literal(message, 6);
    }
    Throwable failure = failureOf(message::call);
    show("answer", failure == null ? opened(message) : failure.getClass().getName());
  }

  private static String opened(Message reply) {
    reply.getChar();
    return reply.getText();
  }

  private static void list(Message message, int count) {
    message.putChar(FIRST_FORM);
    message.putInt(count);
  }

  private static void literal(Message message, long value) {
    list(message, 1);
    message.putChar(LITERAL);
    message.putLong(value);
  }
}
