// A sorted list of secrets, whose shape is secret and whose size is not.
const { secret, declassify } = require("cleave");
class Node {
  constructor(value, next = null) {
    this.value = value;
    this.next = next;
  }
}
class Sorted {
  head = null;
  size = 0;
  insert(v) {
    const value = secret(v);
    this.size++;
    if (!this.head || value < this.head.value) {
      this.head = new Node(value, this.head);
      return;
    }
    let at = this.head;
    while (at.next && at.next.value < value) at = at.next;
    at.next = new Node(value, at.next);
  }
  *[Symbol.iterator]() {
    for (let at = this.head; at; at = at.next) yield at.value;
  }
  toArray() {
    return declassify([...this]);
  }
}
const s = new Sorted();
[5, 2, 8, 3].forEach((v) => s.insert(v));
console.log(s.size, s.toArray());
