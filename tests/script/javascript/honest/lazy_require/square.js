console.log("loading");
module.exports.square = (x) => x * x;
