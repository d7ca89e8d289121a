package dev.cleave.wire;

import java.io.File;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.Date;
import java.util.List;
import java.util.UUID;

/** A value of the JDK's. It is rebuilt through its public methods, which check it. */
public final class ValueForm extends Form {
  private enum Value {
    STRING(String.class),
    INT(Integer.class),
    LONG(Long.class),
    DOUBLE(Double.class),
    BOOLEAN(Boolean.class),
    FLOAT(Float.class),
    CHAR(Character.class),
    SHORT(Short.class),
    BYTE(Byte.class),
    BIG_INTEGER(BigInteger.class),
    BIG_DECIMAL(BigDecimal.class),
    ID(UUID.class),
    INSTANT(Instant.class),
    DURATION(Duration.class),
    DAY(LocalDate.class),
    TIME(LocalTime.class),
    DAY_AND_TIME(LocalDateTime.class),
    DATE(Date.class),
    FILE(File.class),
    PATH(Path.class),
    /** Such as a lock. */
    BARE(Object.class);

    final Class<?> type;

    Value(Class<?> type) {
      this.type = type;
    }
  }

  private final Value value;

  ValueForm(Class<?> type) {
    super(type, type == Object.class || type == Date.class);
    value = Value.values()[types().indexOf(type)];
  }

  /** The classes that have this form. */
  public static List<Class<?>> types() {
    Class<?>[] types = new Class<?>[Value.values().length];
    for (Value each : Value.values()) {
      types[each.ordinal()] = each.type;
    }
    return List.of(types);
  }

  @Override
  boolean matches(Object object) {
    return value == Value.PATH
        ? object instanceof Path path && path.getFileSystem() == Path.of("").getFileSystem()
        : object.getClass() == type;
  }

  @Override
  void write(Object object, Message out) {
    switch (value) {
      case INT -> out.putInt((Integer) object);
      case LONG -> out.putLong((Long) object);
      case DOUBLE -> out.putDouble((Double) object);
      case BOOLEAN -> out.putBoolean((Boolean) object);
      case FLOAT -> out.putFloat((Float) object);
      case CHAR -> out.putChar((Character) object);
      case SHORT -> out.putShort((Short) object);
      case BYTE -> out.putByte((Byte) object);
      case BIG_INTEGER -> write((BigInteger) object, out);
      case BIG_DECIMAL -> {
        write(((BigDecimal) object).unscaledValue(), out);
        out.putInt(((BigDecimal) object).scale());
      }
      case ID -> {
        UUID id = (UUID) object;
        write(id.getMostSignificantBits(), id.getLeastSignificantBits(), out);
      }
      case INSTANT -> write(((Instant) object).getEpochSecond(), ((Instant) object).getNano(), out);
      case DURATION -> write(((Duration) object).getSeconds(), ((Duration) object).getNano(), out);
      case DAY -> out.putLong(((LocalDate) object).toEpochDay());
      case TIME -> out.putLong(((LocalTime) object).toNanoOfDay());
      case DAY_AND_TIME -> {
        LocalDateTime both = (LocalDateTime) object;
        write(both.toLocalDate().toEpochDay(), both.toLocalTime().toNanoOfDay(), out);
      }
      case DATE -> out.putLong(((Date) object).getTime());
      case STRING, FILE, PATH -> out.putText(object.toString());
      default -> {}
    }
  }

  private static void write(long first, long second, Message out) {
    out.putLong(first);
    out.putLong(second);
  }

  private static void write(BigInteger number, Message out) {
    byte[] digits = number.toByteArray();
    out.putInt(digits.length);
    out.roomFor(digits.length, 1).put(digits);
  }

  @Override
  Object read(Message in) {
    return switch (value) {
      case STRING -> in.getText();
      case INT -> in.getInt();
      case LONG -> in.getLong();
      case DOUBLE -> in.getDouble();
      case BOOLEAN -> in.getBoolean();
      case FLOAT -> in.getFloat();
      case CHAR -> in.getChar();
      case SHORT -> in.getShort();
      case BYTE -> in.getByte();
      case BIG_INTEGER -> readBigInteger(in);
      case BIG_DECIMAL -> new BigDecimal(readBigInteger(in), in.getInt());
      case ID -> new UUID(in.getLong(), in.getLong());
      case INSTANT -> Instant.ofEpochSecond(in.getLong(), in.getLong());
      case DURATION -> Duration.ofSeconds(in.getLong(), in.getLong());
      case DAY -> LocalDate.ofEpochDay(in.getLong());
      case TIME -> LocalTime.ofNanoOfDay(in.getLong());
      case DAY_AND_TIME ->
          LocalDate.ofEpochDay(in.getLong()).atTime(LocalTime.ofNanoOfDay(in.getLong()));
      case DATE -> new Date(in.getLong());
      case FILE -> new File(in.getText());
      case PATH -> Path.of(in.getText());
      case BARE -> new Object();
    };
  }

  private static BigInteger readBigInteger(Message in) {
    int length = in.getCount(1);
    return new BigInteger(in.bytes, in.consume(length), length);
  }
}
