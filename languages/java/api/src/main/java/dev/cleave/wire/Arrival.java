package dev.cleave.wire;

/** The argument of a proxy's own constructor: a handle that is to become its. */
public final class Arrival {
  private final Imports imports;
  private final long handle;
  private final int form;

  Arrival(Imports imports, long handle, int form) {
    this.imports = imports;
    this.handle = handle;
    this.form = form;
  }

  public Import bind(Object proxy) {
    return imports.add(proxy, handle, form);
  }
}
