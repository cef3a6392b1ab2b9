/** A repository as ssh is asked for it. */
export interface SshTarget {
  readonly user: string | undefined;
  readonly host: string;
  readonly port: string | undefined;
  readonly path: string;
}

export interface SshRequest extends SshTarget {
  /** Such as `git-upload-pack`. */
  readonly service: string;
}

/** None of these can start with a dash, or hold a character that ssh or a shell gives a meaning to. */
const DESTINATION = /^(?:(\w[\w.+@-]*)@)?(\w[\w.-]*|[\da-f]*:[\da-f:.]+)$/i;
const PORT = /^\d{1,5}$/;
const REMOTE_COMMAND = /^(git-[a-z-]+) '((?!-)[\p{L}\p{N}\p{M}_ %+,./:=@~-]+)'$/u;

const SSH_URL = /^(?:ssh|git\+ssh|ssh\+git):\/\/([^/]*?)(?::(\d*))?(?:\/(?=~)|(?=\/))(.+)$/;
const SCP_LIKE = /^((?:[^/:[]|\[[^\]/]*\])+):(?!:|\/\/)(?:\/(?=~))?(.+)$/;

/** Reads the arguments that git gives to ssh. Undefined for any others. */
export function sshRequestOf(args: readonly string[]): SshRequest | undefined {
  const options = args.slice(0, -2);
  let port: string | undefined;
  while (options.length > 0) {
    const option = options.shift();
    if (option === "-4" || option === "-6") continue;
    const value = options.shift() ?? "";
    if (option === "-p" && PORT.test(value)) port = value;
    else if (option !== "-o" || value !== "SendEnv=GIT_PROTOCOL") return undefined;
  }
  const [, user, host] = DESTINATION.exec(args.at(-2) ?? "") ?? [];
  const [, service, path] = REMOTE_COMMAND.exec(args.at(-1) ?? "") ?? [];
  return host && service && path ? { user, host, port, path, service } : undefined;
}

/** What git asks ssh for, given this URL. Undefined if it wouldn't use ssh. */
export function sshTargetOf(url: string): SshTarget | undefined {
  const full = SSH_URL.exec(percentDecoded(url));
  const short = SCP_LIKE.exec(url);
  const [destination, port, path] = full ? full.slice(1) : [short?.[1], undefined, short?.[2]];
  const [, user, host] = DESTINATION.exec(destination?.replace(/[[\]]/g, "") ?? "") ?? [];
  return host && path ? { user, host, port: port || undefined, path } : undefined;
}

export function isSameTarget(a: SshTarget, b: SshTarget): boolean {
  return a.user === b.user && a.host === b.host && a.port === b.port && a.path === b.path;
}

export function percentDecoded(url: string): string {
  return url.replace(/(?:%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());
}
