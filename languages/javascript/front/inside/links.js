// `$links`, in both worlds: how one trusted module reaches another, and the bundled libraries.

/** @import { Inside } from "../../runtime/contract.js" */

/** @param {Record<string, () => unknown>} loaders */
function lazily(loaders) {
  const loaded = {};
  for (const [name, load] of Object.entries(loaders)) {
    const get = () => Reflect.get(Object.defineProperty(loaded, name, { value: load() }), name);
    Object.defineProperty(loaded, name, { get, configurable: true });
  }
  return loaded;
}

/**
 * @param {Record<string, () => unknown>} libraries
 * @param {Record<string, number>[]} exports for each file, the variables that it exports
 * @param {number[]} marked the files that have `__esModule`
 */
export function install(libraries, exports, marked) {
  /** @type {Record<number, unknown>} by variable, once its module has started */
  const globals = {};
  const modules = exports.map((variables) => {
    const module = {};
    for (const [name, id] of Object.entries(variables)) {
      Object.defineProperty(module, name, {
        get: () => globals[id],
        set(value) {
          globals[id] = value;
        },
        enumerable: true,
      });
    }
    return module;
  });
  for (const file of marked) Object.defineProperty(modules[file], "__esModule", { value: true });
  const required = new Set();
  const links = {
    libraries: lazily(libraries),
    globals,
    modules,
    /**
     * @param {number} id
     * @param {() => unknown} get
     * @param {(value: unknown) => void} set
     */
    expose(id, get, set) {
      Object.defineProperty(globals, id, { get, set });
    },
    /**
     * Has the host run a module that trusted code is the first to ask for.
     * @param {string} offer
     */
    require(offer) {
      if (!required.has(offer))
        /** @type {Inside} */ (Reflect.get(globalThis, "$cleave")).fromHost(offer);
      required.add(offer);
      return links;
    },
  };
  Object.defineProperty(globalThis, "$links", { value: links });
}
