import { readFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { tryOr } from "../../base/files/file-failures.js";

/** A TCP port on a loopback address. */
export interface Endpoint {
  readonly host: string;
  readonly port: number;
}

const LISTENING_ROW = /^ *\d+: (\w+):(\w{4}) \S+ 0A /gm;
const CHUNK_BYTES = 1024;
const OTHER_ROW = /^ *\d+: \S+ \S+ 0[^A] /m;

/** What can be reached over loopback in one network. `folder` is the `net` folder in `/proc` of a process there. */
export async function listeningEndpoints(folder: string): Promise<Endpoint[]> {
  // The kernel takes milliseconds to list a table, even an empty one.
  const isEmpty = (suffix: string) =>
    /^TCP6?: inuse 0\b/m.test(tryOr("", () => readFileSync(`${folder}/sockstat${suffix}`, "latin1")));
  const tables = await Promise.all(
    ["", "6"].map((suffix) => (isEmpty(suffix) ? "" : listeningRows(`${folder}/tcp${suffix}`))),
  );
  return [...tables.join("\n").matchAll(LISTENING_ROW)].flatMap(([, address = "", port = ""]) =>
    loopbackHostsOf(address).map((host) => ({ host, port: Number.parseInt(port, 16) })),
  );
}

/** Listening sockets come first, so the reading stops at the first other one. */
async function listeningRows(path: string): Promise<string> {
  const file = await open(path).catch(() => undefined);
  let text = "";
  try {
    while (file && !OTHER_ROW.test(text.slice(-2 * CHUNK_BYTES))) {
      const { buffer, bytesRead } = await file.read(Buffer.alloc(CHUNK_BYTES));
      if (bytesRead === 0) break;
      text += buffer.toString("latin1", 0, bytesRead);
    }
  } finally {
    await file?.close();
  }
  return text;
}

/** The kernel writes each 32-bit word of an address in little-endian order. */
function loopbackHostsOf(address: string): string[] {
  if (/^0{32}$/.test(address)) return ["127.0.0.1", "::1"];
  if (/^0{24}01000000$/.test(address)) return ["::1"];
  const ipv4 = /^(?:0{16}FFFF0000)?(\w{8})$/.exec(address)?.[1];
  if (ipv4 === "00000000") return ["127.0.0.1"];
  return ipv4?.endsWith("7F") ? [Buffer.from(ipv4, "hex").reverse().join(".")] : [];
}
