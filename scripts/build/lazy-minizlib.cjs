module.exports = new Proxy({}, { get: (_empty, name) => require("minizlib")[name] });
