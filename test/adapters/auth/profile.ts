import { readFileSync } from "node:fs";
import { authCommand } from "../../../src/adapters/auth/auth-command.js";
import { createFetch } from "../../../src/adapters/base/http/fetch.js";
import { Locator } from "../../../src/adapters/base/locator.js";
import { providerTable } from "../../../src/adapters/models/providers.js";
import { createCredentialStore } from "../../../src/adapters/stores/credential-store.js";
import { startOAuthServer } from "../../support/oauth-server.js";
import { scratchFolder } from "../../support/scratch.js";

/** A scratch profile whose sign-ins lead to a loopback server. */
export async function scratchProfile(behaviour = {}, files = {}) {
  const server = await startOAuthServer(behaviour);
  const locator = new Locator({ HOME: scratchFolder(files) });
  const path = locator.authStorePath();
  const services = {
    store: createCredentialStore(path),
    providers: { openai: { oauth: { ...server.endpoints } }, anthropic: { oauth: { ...server.endpoints } } },
    fetch: async () => createFetch({}),
    locator,
    env: {},
  };

  /** `answer` is what the user types, or a function of the address that the browser ended on. */
  async function auth(line, answer = (address) => address) {
    const [out, err, asked] = [[], [], []];
    const ask = async (prompt, options) => {
      asked.push({ prompt, ...options });
      return typeof answer === "string" ? answer : answer(await server.approve(out.join("\n")));
    };
    const io = { print: (text) => out.push(text), warn: (text) => err.push(text), ask };
    const knownProviders = providerTable(services.providers);
    const code = await authCommand(line.split(" ").filter(Boolean), io, { ...services, knownProviders });
    return { code, out: out.join("\n"), err: err.join("\n"), asked };
  }

  return { server, services, path, auth, stored: () => JSON.parse(readFileSync(path, "utf8")) };
}
