import { ADDRCONFIG, type LookupAddress, promises } from "node:dns";
import type { LookupFunction } from "node:net";

const LIFETIME_MS = 30_000;

/**
 * Looks a name up once for all the connections of a while. A package manager opens hundreds, and a resolver that drops
 * part of such a burst costs seconds for each. It is for sockets with `autoSelectFamily`, which take every address.
 */
export function sharedLookup(
  resolve = (host: string) => promises.lookup(host, { all: true, hints: ADDRCONFIG }),
): LookupFunction {
  const answers = new Map<string, Promise<LookupAddress[]>>();

  function start(host: string): Promise<LookupAddress[]> {
    const answer = resolve(host);
    const forget = () => answers.delete(host);
    answers.set(host, answer);
    answer.then(() => setTimeout(forget, LIFETIME_MS).unref(), forget);
    return answer;
  }

  return (host, _options, done) => {
    (answers.get(host) ?? start(host)).then(
      (addresses) => done(null, addresses),
      (error) => done(error, []),
    );
  };
}
