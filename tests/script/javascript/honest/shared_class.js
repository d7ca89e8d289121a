// Instances of a class that both sides have cross as copies.
const { secret, declassify } = require("cleave");

class Point {
  constructor(x, y) {
    this.x = x;
    this.y = y;
  }

  distanceTo({ x, y }) {
    return Math.hypot(this.x - x, this.y - y);
  }
}

const home = secret({ x: 3, y: 4 });

function nearest(points) {
  const distances = points.map((point) => point.distanceTo(home));
  const { x, y } = points[declassify(distances.indexOf(Math.min(...distances)))];
  return new Point(x, y);
}

const found = nearest([new Point(0, 0), new Point(3, 3), new Point(9, 9)]);
console.log(found instanceof Point, found.distanceTo(new Point(0, 3)));
