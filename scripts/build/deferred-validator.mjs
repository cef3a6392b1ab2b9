import { compileFunction } from "node:vm";

/** A validator that is made when it is first called. */
export function deferredValidator(make) {
  let compiled;
  return function validate(value) {
    compiled ??= make();
    const isValid = compiled(value);
    validate.errors = compiled.errors;
    return isValid;
  };
}

/** Runs a module's text. Unlike `new Function`, this works under `--disallow-code-generation-from-strings`. */
export function exportsOf(code, runtime) {
  const module = {};
  compileFunction(`"use strict";${code}`, ["module", "require"])(module, (path) => runtime[path]);
  return module.exports;
}
