package com.yammer.metrics;

import com.yammer.metrics.core.MetricsRegistry;

/**
 * Stands in for the library with which GraphChi times itself. The real one always starts a JMX
 * server, which would be trusted code that nobody could query.
 */
public final class Metrics {
  private Metrics() {}

  public static MetricsRegistry defaultRegistry() {
    return new MetricsRegistry();
  }
}
