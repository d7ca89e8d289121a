// Patterns in declarations, parameters, loops and assignments.
const { secret, declassify } = require("cleave");

const settings = secret({ server: { port: 8080, tags: ["a", "b", "c"] }, retries: 3 });

function area({ width, height = width }, [scale] = [1], label = `x${scale}`) {
  return [label, width * height * scale];
}

function describe(size) {
  const {
    server: { port, tags: [first, ...others] },
    timeout = 30,
    ...rest
  } = settings;
  let [a, b] = [port, size];
  [a, b] = [b, a];
  const pairs = [];
  for (const [name, value] of Object.entries({ a, b })) pairs.push(`${name}=${value}`);
  console.log(a, pairs.length);
  return declassify({ first, others, timeout, rest, pairs, area: area({ width: port }) });
}

console.log(describe(7));
