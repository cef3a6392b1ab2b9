import { basename, dirname } from "node:path";
import { shellQuoted } from "../../../domain/text/shell-quote.js";

/** The client sends one line of JSON and then its input. The relay answers in frames, each for one of these channels. */
export const CHANNEL = { output: 1, errors: 2, exit: 3 } as const;

const HEADER_BYTES = 5;

export function frame(channel: number, payload: Buffer): Buffer {
  const header = Buffer.alloc(HEADER_BYTES, channel);
  header.writeUInt32BE(payload.length, 1);
  return Buffer.concat([header, payload]);
}

/** It connects from the socket's own folder, since the path of a socket is limited to about 100 bytes. */
const PROGRAM = `
const [folder, name, ...args] = process.argv.slice(1);
process.chdir(folder);
process.exitCode = 255;
const socket = require("node:net").connect(name);
socket.write(JSON.stringify({ args, protocol: process.env.GIT_PROTOCOL }) + "\\n");
process.stdin.pipe(socket);
process.stdout.on("drain", () => socket.resume()).on("error", () => process.exit());
socket.on("error", (error) => console.error("The ssh relay of the sandbox failed: " + error.message));
socket.on("close", () => process.stdin.destroy());

let pending = Buffer.alloc(0);
socket.on("data", (chunk) => {
  pending = Buffer.concat([pending, chunk]);
  while (pending.length >= ${HEADER_BYTES}) {
    const end = ${HEADER_BYTES} + pending.readUInt32BE(1);
    if (pending.length < end) return;
    const [channel, payload] = [pending[0], pending.subarray(${HEADER_BYTES}, end)];
    pending = pending.subarray(end);
    if (channel === ${CHANNEL.output} && !process.stdout.write(payload)) socket.pause();
    if (channel === ${CHANNEL.errors}) process.stderr.write(payload);
    if (channel === ${CHANNEL.exit}) process.exitCode = payload[0];
  }
});
`;

/** The text of the script that stands in for ssh inside the sandbox. */
export function clientScript(socket: string): string {
  const words = [process.execPath, "-e", PROGRAM, "--", dirname(socket), basename(socket)];
  return `#!/bin/sh\nunset NODE_OPTIONS\nexec ${words.map(shellQuoted).join(" ")} "$@"\n`;
}
