import { expect, it } from "vitest";
import { sandboxHint } from "../../../src/domain/tools/sandbox-hint.js";

const CONFINEMENT = { writable: ["/p"], readable: [], hidden: ["/h/.ssh"], network: true };

it.each([
  ["touch /x", 1, "touch: Read-only file system", {}, /writes only \/p.*unsandboxed: true/],
  ["touch x", 1, "touch: Read-only file system", { writable: [] }, /session is read-only\.$/],
  ["npm install", 1, "npm error code ENEEDAUTH", {}, /hides the user's credentials/],
  ["psql -h db", 2, "Temporary failure in name resolution", { network: "by-host" }, /through the proxy/],
  ["cat ~/.ssh/id", 1, "No such file or directory", {}, /hides ~\/.ssh/],
  ["curl host", 6, "Could not resolve host", { network: false }, /blocks the network/],
  ["curl host", 6, "Could not resolve host", {}, /^$/],
  ["./run.sh", 126, "bash: ./run.sh: Permission denied", {}, /^$/],
  ["cat log", 0, "Permission denied", {}, /^$/],
])("after `%s` ends with %i and says %j, under %j, the model hears %s", (command, code, output, rules, hint) => {
  expect(sandboxHint(command, { ending: "exited", code, output }, { ...CONFINEMENT, ...rules }) ?? "").toMatch(hint);
});
