package dev.cleave.emit;

import dev.cleave.analysis.Boundary;
import dev.cleave.analysis.Crossing;
import dev.cleave.analysis.Direction;
import dev.cleave.analysis.FormPlan;
import dev.cleave.wire.Edge;
import org.objectweb.asm.Type;

/** A boundary as one of its sides sees it. {@code number} is the enclave's in the program. */
record View(Boundary boundary, int number, boolean isInside) {
  private static final String PACKAGE = "dev/cleave/generated/";

  /** The direction of what this side receives. */
  Direction incoming() {
    return isInside ? Direction.IN : Direction.OUT;
  }

  /** The generated subclass of {@link Edge}. */
  Type edge() {
    return Type.getObjectType(
        PACKAGE + (isInside ? "Inside" : "Enclave_" + boundary.side.enclave()));
  }

  Type proxyOf(FormPlan face) {
    return Type.getObjectType(edge().getInternalName() + "$Proxy" + face.number);
  }

  String relayOf(Crossing crossing) {
    return "cleave$" + boundary.side.enclave() + "$" + crossing.number;
  }

  void loadEdge(Code code) {
    code.getstatic(edge().getInternalName(), "EDGE", edge().getDescriptor());
  }
}
