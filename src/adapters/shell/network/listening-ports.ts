import { open } from "node:fs/promises";

/** A TCP port on a loopback address. */
export interface Endpoint {
  readonly host: string;
  readonly port: number;
}

const LISTENING = "0A";
const ROW = /^ *\d+: ([0-9A-F]+):([0-9A-F]{4}) \S+ (\w\w) /gm;

/** What can be reached over loopback in the network of the process whose folder in `/proc` is given. */
export async function listeningEndpoints(processFolder: string): Promise<Endpoint[]> {
  const tables = await Promise.all(["tcp", "tcp6"].map((name) => listeningRows(`${processFolder}/net/${name}`)));
  return tables.flat().flatMap(([, address = "", port = ""]) => {
    return loopbackHostsOf(address).map((host) => ({ host, port: Number.parseInt(port, 16) }));
  });
}

/** Listening sockets come first, and the kernel is slow to list the rest, so the reading stops there. */
async function listeningRows(path: string): Promise<RegExpMatchArray[]> {
  const file = await open(path).catch(() => undefined);
  let text = "";
  try {
    while (file) {
      const { buffer, bytesRead } = await file.read(Buffer.alloc(1024));
      text += buffer.toString("latin1", 0, bytesRead);
      if (bytesRead === 0 || /:[0-9A-F]{4} 0[^A] /.test(text.slice(-2048))) break;
    }
  } finally {
    await file?.close();
  }
  return [...text.matchAll(ROW)].filter(([, , , state]) => state === LISTENING);
}

/** The kernel writes each 32-bit word of an address in little-endian order. */
function loopbackHostsOf(address: string): string[] {
  if (/^0{32}$/.test(address)) return ["127.0.0.1", "::1"];
  if (/^0{24}01000000$/.test(address)) return ["::1"];
  const ipv4 = /^(?:0{16}FFFF0000)?(\w{8})$/.exec(address)?.[1];
  if (ipv4 === "00000000") return ["127.0.0.1"];
  return ipv4?.endsWith("7F") ? [Buffer.from(ipv4, "hex").reverse().join(".")] : [];
}
