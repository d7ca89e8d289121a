package dev.cleave.wire;

/** An object of a trusted or untrusted class. It holds its own export, which saves a look-up. */
public interface Exported {
  Export cleaveExport();

  void cleaveExport(Export export);
}
