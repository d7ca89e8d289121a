"""A built script finds its modules and packages as the original does, even once that is gone."""

import json
import shutil

import pytest

from support import ROOT, run, succeed

VAULT = """
const key = cleave.random();
function measure(extra) {
  if (extra < 0) throw new RangeError("negative");
  return cleave.declassify(key.length + extra);
}
"""
PACKAGES = {
    "package.json": json.dumps({"imports": {"#alias": "outer"}}),
    "node_modules/outer/index.js": 'exports.name = "outer";',
    "lib/node_modules/outer/package.json": json.dumps({"exports": {"import": "./it.mjs"}}),
    "lib/node_modules/outer/it.mjs": 'export const name = "nearer";',
}
COMMONJS = {
    "app.js": """#!/usr/bin/env node
const { measure } = require("./lib");
console.log(measure(1), require("outer").name, require.main === module, __filename);
console.log(process.argv.slice(1), require("./lib/vault.js").measure === measure);
console.log(require("./lib/late.mjs").name);
import("./lib/late.mjs").then((late) => console.log(late.name, late.measure(2)));
""",
    "lib/index.js": 'module.exports = require("./vault");',
    "lib/vault.js": f'const cleave = require("cleave");{VAULT}exports.measure = measure;',
    "lib/late.mjs": 'export { name } from "outer"; export { measure } from "./index.js";',
}
MODULES = {
    "app.mjs": """#!/usr/bin/env node
import { name } from "#alias";
import { measure, nearer, url } from "./lib/a vault.mjs";
import { twice } from "./twice.cjs";
console.log(twice(measure(1)), name, nearer, url, import.meta.url, process.argv.slice(1));
console.log((await import(`./lib/a ${"vault"}.mjs`)).measure === measure);
console.log(import.meta.main, import.meta.dirname, import.meta.filename);
console.log(import.meta.resolve("./data.txt"), (await import("outer")).name);
try {
  measure(-1);
} catch (error) {
  console.log(error.stack.match(/file:\\S+?\\.mjs:\\d+/g));
}
""",
    "lib/a vault.mjs": f"""import cleave from "cleave";{VAULT}
export {{ measure }};
export {{ name as nearer }} from "outer";
export const url = import.meta.url;
""",
    "twice.cjs": "exports.twice = (number) => 2 * number;",
}


@pytest.mark.parametrize("sources", [COMMONJS, MODULES], ids=["commonjs", "modules"])
def test_modules_are_found_as_in_the_original(cleave, tmp_path, sources):
    for name, text in (sources | PACKAGES).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    package = tmp_path / "node_modules/cleave"
    shutil.copytree(ROOT / "languages/javascript/package", package)
    script = tmp_path / next(iter(sources))
    expected = succeed(run("node", script, "an argument")).stdout
    assert "nearer" in expected

    shutil.rmtree(package)
    succeed(cleave("build", script))
    for name in sources:
        (tmp_path / name).unlink()
    assert succeed(run("node", tmp_path / "app.cleave", "an argument")).stdout == expected


def test_a_fork_does_not_run_the_original_unprotected(cleave, tmp_path):
    shutil.copytree(ROOT / "languages/javascript/package", tmp_path / "node_modules/cleave")
    script = tmp_path / "app.js"
    script.write_text(f"""const cleave = require("cleave");{VAULT}
console.log(measure(1));
if (!process.send) require("node:child_process").fork(__filename);
""")
    assert succeed(run("node", script)).stdout == "33\n33\n"
    succeed(cleave("build", script))
    result = run("node", tmp_path / "app.cleave")
    assert result.stdout == "33\n"
    assert "which is its own source" in result.stderr


def test_the_packed_package_has_types_for_require_and_import(tmp_path):
    toolchain = ROOT / "languages/javascript"
    succeed(run("npm", "pack", toolchain / "package", cwd=tmp_path))
    (tmp_path / "package.json").write_text("{}")
    succeed(run("npm", "install", "--offline", *tmp_path.glob("*.tgz"), cwd=tmp_path))
    use = "const size: number = cleave.declassify(cleave.secret([1]).length + random().length);"
    for name in ("good.mts", "good.cts"):
        (tmp_path / name).write_text(f'import cleave, {{ random }} from "cleave";\n{use}')
    (tmp_path / "bad.mts").write_text('import { secret } from "cleave";\nsecret(null);')
    options = ["--noEmit", "--strict", "--module", "nodenext", "--skipLibCheck"]
    options += ["--typeRoots", toolchain / "node_modules/@types"]
    tsc = toolchain / "node_modules/.bin/tsc"
    errors = run(tsc, *options, "good.mts", "good.cts", "bad.mts", cwd=tmp_path).stdout
    assert [line.split(":")[0] for line in errors.splitlines()] == ["bad.mts(2,8)"]
