package dev.cleave.analysis;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/** All the errors of one build, each once, in the order of the source. */
public final class Diagnostics {
  /** Something said of a place. */
  record Remark(Place place, String text) {}

  private final Sources sources;
  private final SortedMap<Remark, List<String>> errors =
      new TreeMap<>(
          Comparator.comparing((Remark it) -> it.place().file())
              .thenComparing(it -> it.place().line())
              .thenComparing(Remark::text));

  Diagnostics(Sources sources) {
    this.sources = sources;
  }

  void error(Place place, String text, List<Remark> notes, String help) {
    List<String> lines = new ArrayList<>(List.of(place + ": error: " + text));
    sources.excerpt(place).ifPresent(it -> lines.add("%5d | %s".formatted(place.line(), it)));
    notes.forEach(note -> lines.add(note.place() + ": note: " + note.text()));
    lines.add("help: " + help);
    errors.putIfAbsent(new Remark(place, text), lines);
  }

  public int count() {
    return errors.size();
  }

  /** Control characters in the source are not passed on to a terminal. */
  public List<String> lines() {
    return errors.values().stream()
        .flatMap(List::stream)
        .map(line -> line.replace('\t', ' ').replaceAll("\\p{Cc}", "?"))
        .toList();
  }
}
