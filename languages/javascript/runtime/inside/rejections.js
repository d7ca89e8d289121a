// Rejected promises that nothing handles. The host asks for them when its own jobs have run, since
// until then a later call may still add a handler.

import * as wire from "../protocol/wire.js";
import { call, locate, services } from "./line.js";
import { native, rehearsal } from "./world.js";

/** @type {WeakMap<object, () => void>} For each that was reported, what takes the report back. */
const withdrawals = new WeakMap();

services[wire.REPORT_REJECTIONS] = () => {
  for (const [promise, isHandled, reason] of native.takeRejections()) {
    if (isHandled) {
      withdrawals.get(promise)?.();
    } else if (!rehearsal.isSignal(reason)) {
      // A signal shows only that the rehearsal gave up on a promise that nothing has waited for.
      locate(reason);
      withdrawals.set(promise, call(wire.REJECT, 0, [reason]));
    }
  }
};
