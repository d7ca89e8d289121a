// The entry of a built script. It defines `$cleave`, and runs the host's copy of the script.

import "../node-version.js";
import { files } from "./script.js";

import { createRequire } from "node:module";
import { LeakError } from "../../package/checks.js";
import { STEP } from "../protocol/wire.js";
import { call, values, watches } from "./line.js";
import { runScript } from "./modules.js";
import { makePlaceholder } from "./proxies.js";
import { offers } from "./services.js";

/** @param {string} name */
const onlyInside = (name) => () => {
  throw new LeakError(
    `cleave.${name} was called on the host, which must not have a secret; ` +
      "call it by its name, in one of the script's own modules",
  );
};

/** @type {import("../contract.js").Api} */
const api = {
  secret: onlyInside("secret"),
  declassify: (value) => value,
  random: onlyInside("random"),
  sealed: onlyInside("sealed"),
  provisioned: onlyInside("provisioned"),
  LeakError,
};

/** @type {import("../contract.js").Host} */
const host = {
  api,
  step: (file, index, gives) => call(STEP, file, [index, ...gives]),
  hidden: makePlaceholder,
  watch: (variable, read) => void watches.push({ variable, read }),
  share: (id, value) => values.share(id, value),
  offer: (name, read) => void offers.set(name, read),
  require: (file, specifier) => createRequire(files[file].absolute)(specifier),
};

Reflect.defineProperty(globalThis, "$cleave", { value: host });
runScript(api);
