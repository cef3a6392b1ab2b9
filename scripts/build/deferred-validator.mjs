import { compileFunction } from "node:vm";

/** A validator whose generated code is parsed when it is first called. `loadRuntime` gives what that code requires. */
export function deferredValidator(code, loadRuntime) {
  let compiled;
  return function validate(value) {
    compiled ??= exportsOf(code, loadRuntime());
    const isValid = compiled(value);
    validate.errors = compiled.errors;
    return isValid;
  };
}

/** Unlike `new Function`, this works under `--disallow-code-generation-from-strings`. */
function exportsOf(code, runtime) {
  const module = {};
  compileFunction(`"use strict";${code}`, ["module", "require"])(module, (path) => runtime[path]);
  return module.exports;
}
