// The objects that one side has lent to the other, and its proxies for those that it has borrowed.
// The owner counts each time that it sends a handle, and lets go when all have come back.

/** How many proxies are looked at for each new one. With more than one, the sweep keeps up. */
const SWEEP_STEP = 3;

/**
 * @template Weak
 * @typedef {object} Borrower
 * @property {(handle: number, isFunction: boolean) => object} makeProxy
 * @property {(proxy: object) => Weak} weaken
 * @property {(weak: Weak) => object | undefined} revive It is not asked again after undefined.
 * @property {(handle: number, arrivals: number) => void} giveBack
 */

/** @template Weak */
export class Handles {
  /** An object keeps its number for life, so one world may hold a proxy that the other has dropped. */
  #numbers = /** @type {WeakMap<object, number>} */ (new WeakMap());
  #lastNumber = 0;
  #lent = /** @type {Map<number, { object: object, departures: number }>} */ (new Map());

  #borrowed = /** @type {Map<number, { weak: Weak, arrivals: number }>} */ (new Map());
  #origins = /** @type {WeakMap<object, number>} */ (new WeakMap());
  #sweep = this.#borrowed.keys();
  #borrower;

  /** @param {Borrower<Weak>} borrower */
  constructor(borrower) {
    this.#borrower = borrower;
  }

  /** @param {object} object */
  lend(object) {
    let handle = this.#numbers.get(object);
    if (handle === undefined) this.#numbers.set(object, (handle = ++this.#lastNumber));
    const loan = this.#lent.get(handle);
    if (loan) loan.departures++;
    else this.#lent.set(handle, { object, departures: 1 });
    return handle;
  }

  /**
   * @param {number} handle
   * @returns {any}
   */
  lent(handle) {
    const loan = this.#lent.get(handle);
    if (!loan) throw new ReferenceError(`no object has the handle ${handle}`);
    return loan.object;
  }

  /**
   * @param {number} handle
   * @param {number} arrivals
   */
  takeBack(handle, arrivals) {
    const loan = this.#lent.get(handle);
    if (loan && (loan.departures -= arrivals) <= 0) this.#lent.delete(handle);
  }

  /**
   * @param {unknown} handle
   * @param {boolean} isFunction
   * @returns {any}
   */
  borrow(handle, isFunction) {
    if (typeof handle !== "number") throw new TypeError("a handle is not a number");
    const debt = this.#borrowed.get(handle);
    let proxy = debt && this.#borrower.revive(debt.weak);
    if (debt && proxy) {
      debt.arrivals++;
      return proxy;
    }
    proxy = this.#borrower.makeProxy(handle, isFunction);
    const arrivals = (debt?.arrivals ?? 0) + 1;
    this.#borrowed.set(handle, { weak: this.#borrower.weaken(proxy), arrivals });
    this.#origins.set(proxy, handle);
    for (let step = 0; step < SWEEP_STEP; step++) this.#sweepOne();
    return proxy;
  }

  /**
   * The other side's handle, if `value` is a proxy.
   * @param {any} value
   */
  originOf(value) {
    return this.#origins.get(value);
  }

  #sweepOne() {
    const handle = this.#sweep.next().value;
    const debt = handle === undefined ? undefined : this.#borrowed.get(handle);
    if (handle === undefined || !debt) {
      this.#sweep = this.#borrowed.keys();
    } else if (!this.#borrower.revive(debt.weak)) {
      this.#borrowed.delete(handle);
      this.#borrower.giveBack(handle, debt.arrivals);
    }
  }
}
