package dev.cleave.wire;

/** A proxy: it stands for an object on the other side. */
public interface Remote {
  Import cleaveImport();
}
