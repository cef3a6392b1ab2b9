import type { ParsedCommand, SimpleCommand, Word } from "../../../ports/command-parser.js";
import { allOptions, areKnown, byProgram, givesOption, names, SOCKET_PATH, tableName } from "./arguments.js";

type Check = (args: readonly string[]) => boolean;

const SAFE_METHOD = /^(GET|HEAD|OPTIONS)$/i;

interface Client {
  /** The options that send a body, or that load further options. */
  readonly sending: string;
  readonly method: string;
  /** Other short options that take a value, whose letters would otherwise be read as options. */
  readonly valued: string;
}

function sendsWith({ sending, method, valued }: Client): Check {
  return (args) =>
    allOptions(args, names(`${method} ${valued}`)).options.some(({ name, value = "" }) => {
      if (givesOption(name, names(method))) return !SAFE_METHOD.test(value);
      const isHeaderFromFile = (name === "-H" || name === "--header") && value.startsWith("@");
      return isHeaderFromFile || givesOption(name, names(sending));
    });
}

/** HTTPie posts whatever it gets on its input, so only a method that is named can be trusted. */
function httpieSends(args: readonly string[]): boolean {
  const [method = "", _url, ...items] = allOptions(args).operands;
  return !SAFE_METHOD.test(method) || items.some((item) => !item.includes("==")) || args.includes("--raw");
}

const CLIENTS = byProgram<Check>({
  curl: sendsWith({
    sending: `-d -F -T -K -Q --data-ascii --data-binary --data-raw --data-urlencode --json --form-string --upload-file
      --config --quote --url-query --variable --expand-data`,
    method: "-X --request",
    valued: "-A -b -c -C -D -e -E -H -m -o -r -u -w -x --header",
  }),
  "wget wget2": sendsWith({
    sending: "-e --post-data --post-file --body-data --body-file --execute --config",
    method: "--method",
    valued: "-O -o -P -T -t -U",
  }),
  "http https xh xhs httpie curlie": httpieSends,
  "nc ncat netcat socat telnet ftp lftp tftp sftp scp ssh websocat grpcurl": () => true,
  openssl: ([subcommand]) => subcommand === "s_client",
});

/** Whether some part is a general-purpose client that uploads or uses a changing method, or may do so. */
export function sendsData({ parts }: ParsedCommand): boolean {
  return parts.some(partSends);
}

function partSends({ words: [program, ...args], reads, writes }: SimpleCommand): boolean {
  if (reads.some(isSocket) || writes.some(isSocket)) return true;
  const sends = CLIENTS.get(tableName(program));
  return sends !== undefined && (!areKnown(args) || sends(args));
}

function isSocket(path: Word): boolean {
  return SOCKET_PATH.test(path ?? "");
}
