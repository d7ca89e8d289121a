exports.lines = [];
