const cleave = require("cleave");

exports.version = 2;
exports.key = cleave.secret("k3y");
exports.stamp = function (text) {
  return cleave.declassify(`${text}:${exports.key.length}:${exports.version}`);
};
