// Functions are used above their declarations, and statements lack semicolons.
"use strict"

const cleave = require("cleave")

const base = cleave.secret(5), label = "result:", twice = double(base)

console.log(label, reveal())

function reveal() {
  const values = [twice, base]
  ;[values[0], values[1]] = [values[1], values[0]]
  return cleave.declassify(values)
}

function double(x) { return 2 * x }
