package dev.cleave.analysis;

import dev.cleave.analysis.Diagnostics.Remark;
import dev.cleave.program.Program;
import dev.cleave.program.Side;
import dev.cleave.program.Unit;
import java.util.List;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.FieldNode;

/** Refuses classes and fields that cannot be kept on the side that their annotations say. */
final class Placement {
  private static final String ENCLAVE_NAME = "[A-Za-z_][A-Za-z0-9_]{0,62}";

  private final Analysis analysis;
  private final Program program;
  private final Sources sources;

  Placement(Analysis analysis) {
    this.analysis = analysis;
    this.program = analysis.program;
    this.sources = analysis.sources;
  }

  void checkDeclarations() {
    program.ownClasses().forEach(this::checkDeclaration);
    for (Unit unit : program.strays().toList()) {
      refuse(
          unit,
          "is "
              + program.side(unit)
              + ", but its jar has no annotation, and would be shipped as it is",
          "annotate it as its superclass is");
    }
  }

  private void checkDeclaration(Unit unit) {
    Side side = program.side(unit);
    Side inherited = program.superclass(unit).map(program::side).orElse(Side.NEUTRAL);
    if (program.declaredSides(unit).size() > 1) {
      refuse(unit, "has more than one of @Trusted, @Untrusted and @Neutral", "keep one");
    } else if (unit.isInterface() && !side.isNeutral()) {
      refuse(
          unit,
          "is an interface, so it has no objects to keep "
              + (side.isEnclave() ? side : "on the host"),
          "annotate the classes that implement it");
    } else if (inherited.isRemoteFrom(side)) {
      refuse(
          unit,
          "is " + side + ", but its superclass is " + inherited,
          "remove its annotation, or hold an object of that class in a field");
    } else if (side.isEnclave() && !side.enclave().matches(ENCLAVE_NAME)) {
      refuse(
          unit,
          "is " + side + ", which is not a name that an enclave can have",
          "use up to 63 letters, digits and underscores, with no digit first");
    }
    if (!side.isEnclave()) {
      return;
    }
    for (FieldNode field : unit.node().fields) {
      boolean isConstant =
          field.value != null && (field.access & Opcodes.ACC_STATIC) != 0
              || (field.access & Opcodes.ACC_ENUM) != 0;
      if ((field.access & Opcodes.ACC_PUBLIC) != 0 && !isConstant) {
        analysis.diagnostics.error(
            sources.of(unit, field),
            "the trusted field "
                + unit
                + "."
                + field.name
                + " is public, so code outside could reach for it",
            List.of(),
            "make it private, and give it a method if the host needs it");
      }
    }
    unit.methods()
        .filter(method -> method.has(Opcodes.ACC_NATIVE))
        .forEach(method ->
            analysis.diagnostics.error(
                sources.of(method),
                method + " is native, but an enclave can load no library",
                List.of(),
                "move it to an @Untrusted class"));
  }

  void checkUses(Reach reach) {
    String here = reach.side.isEnclave() ? "enclave \"" + reach.side.enclave() + "\"" : "the host";
    for (Reach.FieldUse use : reach.remoteFields) {
      List<Remark> trail = analysis.trail(reach, use.site());
      analysis.diagnostics.error(
          sources.of(use.site()),
          here
              + " uses the field "
              + use.owner()
              + "."
              + use.field().name
              + ", which is "
              + program.side(use.owner()),
          trail.subList(1, trail.size()),
          "only methods cross a boundary; give " + use.owner() + " one for this");
    }
    reach.remoteCalls.forEach((method, site) -> {
      Side side = program.side(method.owner());
      if (reach.side.isEnclave() && side.isEnclave()) {
        analysis.diagnostics.error(
            site == null ? sources.of(method) : sources.of(site),
            here + " calls " + method + ", which is " + side,
            List.of(),
            "the host would see what they exchange; put both in one enclave, or call through an"
                + " @Untrusted class");
      }
    });
  }

  private void refuse(Unit unit, String fault, String help) {
    analysis.diagnostics.error(sources.of(unit), unit + " " + fault, List.of(), help);
  }
}
