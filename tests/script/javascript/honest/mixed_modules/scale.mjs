const scale = (value) => value * 10;
export { scale as "module.exports" };
