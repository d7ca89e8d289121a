package dev.cleave.wire;

import java.lang.ref.WeakReference;

/** What a proxy knows of its object. It outlives the proxy, to say that it has died. */
public final class Import extends WeakReference<Object> {
  final Edge edge;
  final long handle;
  final int form;

  /** How often the handle has arrived. The lock of the table guards it. */
  long arrivals;

  Import(Object proxy, Edge edge, long handle, int form) {
    super(proxy);
    this.edge = edge;
    this.handle = handle;
    this.form = form;
  }
}
