package com.yammer.metrics.core;

import java.util.concurrent.TimeUnit;

/** A registry that keeps nothing. */
public final class MetricsRegistry {
  public Timer newTimer(Class<?> owner, String name, TimeUnit duration, TimeUnit rate) {
    return new Timer();
  }
}
