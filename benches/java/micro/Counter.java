package bench;

import dev.cleave.Declassify;
import dev.cleave.Trusted;
import java.util.List;

/** Entries that do next to nothing, so that their time is that of crossing. */
@Trusted
public final class Counter {
  private long total;

  @Declassify
  public long add(long amount) {
    return total += amount;
  }

  @Declassify
  public long addFrom(Source source) {
    return add(source.next());
  }

  @Declassify
  public long addLastCharacter(String text) {
    return add(text.charAt(text.length() - 1));
  }

  @Declassify
  public long addLastByte(byte[] bytes) {
    return add(bytes[bytes.length - 1]);
  }

  @Declassify
  public long addQuantities(List<Item> items) {
    for (Item item : items) {
      total += item.quantity();
    }
    return total;
  }
}
