package com.yammer.metrics.core;

/** A timer that reads no clock. */
public final class Timer {
  public TimerContext time() {
    return new TimerContext();
  }
}
