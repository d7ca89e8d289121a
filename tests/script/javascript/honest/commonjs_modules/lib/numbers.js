const LIMITS = { low: 0, high: 100 };

module.exports = {
  LIMITS,
  clamp(value) {
    return Math.min(Math.max(value, LIMITS.low), LIMITS.high);
  },
};
