package com.yammer.metrics.core;

/** An interval that is not measured. */
public final class TimerContext {
  public void stop() {}
}
