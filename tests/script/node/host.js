// The host's module: runs the file of tests that it is given, which finds the enclave in `harness`.

/* global $cleave */

class Point {
  constructor(x, y) {
    Object.assign(this, { x, y });
  }
  sum() {
    return this.x + this.y;
  }
}
class Refusal extends RangeError {}
$cleave.share(1, Point);
$cleave.share(2, Refusal);

const settings = { limit: 1, names: [] };
$cleave.watch(7, () => settings);
$cleave.offer("__filename", () => __filename);

const [inside] = $cleave.step(0, 0, [process.cwd()]);

/** Runs a function's text in both worlds. It sees the variables of inside.js, and none of the test's. */
const trusted = (source) => inside(`${source}`);

globalThis.harness = { trusted, Point, Refusal, settings, main: module };
require(process.argv[2]);
