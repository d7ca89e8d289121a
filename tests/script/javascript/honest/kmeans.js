// Nested lists of secrets, which public loops and secret indices both change.
const { secret, declassify } = require("cleave");

const points = secret([
  [1, 1],
  [1.5, 2],
  [8, 8],
  [9, 11],
  [0.5, 1],
  [10, 9],
]);

const distance = (a, b) => Math.sqrt(a.reduce((sum, x, i) => sum + (x - b[i]) ** 2, 0));

function cluster(start, rounds) {
  let centres = start.map((centre) => [...centre]);
  for (let round = 0; round < rounds; round++) {
    const groups = centres.map(() => []);
    for (const point of points) {
      const distances = centres.map((centre) => distance(centre, point));
      groups[distances.indexOf(Math.min(...distances))].push(point);
    }
    centres = groups.map((group) =>
      [0, 1].map((axis) => group.reduce((sum, p) => sum + p[axis], 0) / group.length),
    );
    console.log(`round ${round}`);
  }
  return declassify(centres);
}

console.log(
  cluster(
    [
      [0, 0],
      [5, 5],
    ],
    3,
  ),
);
