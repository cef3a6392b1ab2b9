// Preloaded into published test servers, which would otherwise listen on every interface.
const { Server, _createServerHandle } = require("node:net");

const { listen } = Server.prototype;
Server.prototype.listen = function (port, ...rest) {
  // Naming a host makes the bind asynchronous, and these servers read their port at once.
  const handle = _createServerHandle("127.0.0.1", Number(port), 4);
  return listen.call(this, handle, ...rest);
};
