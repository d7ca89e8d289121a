package dev.cleave.analysis;

import dev.cleave.analysis.Diagnostics.Remark;
import dev.cleave.program.Member;
import dev.cleave.program.Program;
import dev.cleave.program.Side;
import dev.cleave.program.Unit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** Finds what runs on each side and what crosses between them, and refuses what must not. */
public final class Analysis {
  private static final int LONGEST_TRAIL = 8;

  public final Program program;
  public final Rules rules;
  public final Diagnostics diagnostics;

  /** Of each enclave that the host can start, in the order of their names. */
  public final List<Boundary> boundaries = new ArrayList<>();

  final Sources sources;
  final Reach host;

  /** For each class or package that uses reflection inside, the classes that it may find. */
  final Map<String, String> reflection;

  /** {@code mainClass} is the internal name of the one that the jar starts, or empty. */
  public Analysis(
      Program program, String mainClass, Sources sources, Map<String, String> reflection) {
    this.program = program;
    this.sources = sources;
    this.reflection = reflection;
    this.rules = new Rules(program);
    this.diagnostics = new Diagnostics(sources);
    this.host = new Reach(program, Side.HOST);

    Placement placement = new Placement(this);
    placement.checkDeclarations();
    enclaves().forEach(side -> boundaries.add(new Boundary(this, side)));
    rootHost(mainClass);
    for (int before = -1, now = 0; now != before; now = grow()) {
      before = now;
    }
    boundaries.removeIf(boundary -> boundary.crossings().isEmpty());
    placement.checkUses(host);
    for (Boundary boundary : boundaries) {
      boundary.number();
      placement.checkUses(boundary.inside);
      new Releases(this, boundary).check();
      new Reflection(this, boundary).check();
    }
  }

  private List<Side> enclaves() {
    return program
        .ownClasses()
        .map(program::side)
        .filter(Side::isEnclave)
        .distinct()
        .sorted(Comparator.comparing(Side::enclave))
        .toList();
  }

  /**
   * Frameworks start the host's code by reflection, so all of it counts as reachable, except the
   * neutral classes that trusted code uses. Their methods count when the rest calls them.
   */
  private void rootHost(String mainClass) {
    program.find(mainClass).ifPresent(this::rootMain);
    if (program.isWhole) {
      return;
    }
    List<Reach> insides = enclaves().stream().map(side -> new Reach(program, side)).toList();
    for (Reach inside : insides) {
      program
          .ownClasses()
          .filter(unit -> program.side(unit).equals(inside.side))
          .forEach(inside::useAll);
      inside.run();
    }
    for (Unit unit : program.ownClasses().filter(it -> !program.side(it).isEnclave()).toList()) {
      if (!program.side(unit).isNeutral()
          || insides.stream().noneMatch(it -> it.used.contains(unit))) {
        rootClass(unit);
      } else {
        rootMain(unit);
      }
    }
  }

  private void rootClass(Unit unit) {
    if (unit.isConcrete()) {
      host.make(unit, null);
    }
    unit.methods().forEach(method -> host.call(method, null));
  }

  private void rootMain(Unit unit) {
    Member main = program.mainOf(unit).orElse(null);
    if (main != null && main.isVirtual()) {
      host.make(unit, null);
      host.call(program.launchConstructor(unit).orElseThrow(), null);
      host.callVirtually(unit, main, null);
    } else if (main != null) {
      host.call(main, null);
    }
  }

  /** The result rises until nothing more is found. */
  private int grow() {
    host.run();
    int total = host.callers.size() + host.made.size() + host.remoteCalls.size();
    for (Boundary boundary : boundaries) {
      total += boundary.grow();
      new Reflection(this, boundary).targets().forEach(boundary.inside::useAll);
      total += boundary.inside.callers.size() + boundary.inside.remoteCalls.size();
    }
    return total;
  }

  /** A site, and then the calls that lead to it. */
  List<Remark> trail(Reach reach, Site last) {
    List<Remark> trail = new ArrayList<>();
    for (Site site = last;
        site != null && trail.size() < LONGEST_TRAIL;
        site = reach.callers.get(site.method())) {
      trail.add(new Remark(sources.of(site), "reached from " + site.method()));
    }
    return trail;
  }
}
