import { createRequire } from "node:module";
import { getSystemErrorName } from "node:util";
import { numberOf, type Syscall } from "./syscalls.js";

/** The part of the koffi package that we use. It is optional, so its own types may be missing. */
interface Koffi {
  load(library: null): { func(name: string, result: string, parameters: string[]): (...args: Word[]) => number };
  address(buffer: Buffer): bigint;
  errno(): number;
}

type Word = number | bigint;
type Argument = Word | Buffer;

export const AT_FDCWD = -100;
export const O_PATH = 0o10000000;

const MAX_ARGUMENTS = 6;
const koffi: Koffi = createRequire(import.meta.url)("koffi");
const invoke = koffi.load(null).func("syscall", "long", Array(1 + MAX_ARGUMENTS).fill("long"));

/** The result, or the error's number made negative. A buffer is passed by its address. */
export function syscall(name: Syscall, ...args: Argument[]): number {
  const words = args.map((arg) => (typeof arg === "object" ? addressOf(arg) : arg));
  while (words.length < MAX_ARGUMENTS) words.push(0);
  const result = invoke(numberOf(name) ?? -1, ...words);
  return result === -1 ? -koffi.errno() : result;
}

export function syscallOrThrow(name: Syscall, ...args: Argument[]): number {
  const result = syscall(name, ...args);
  if (result < 0) throw new Error(`${name} failed with ${getSystemErrorName(result)}`);
  return result;
}

/** Valid for as long as the buffer is referenced. */
export function addressOf(buffer: Buffer): bigint {
  return koffi.address(buffer);
}

/** A C struct whose fields are all 64 bits wide. */
export function struct(...fields: Word[]): Buffer {
  return Buffer.from(BigInt64Array.from(fields, BigInt).buffer);
}
