import { type AuthMethod, type ClientCapabilities, RequestError } from "@agentclientprotocol/sdk";
import type { SignIn } from "../../ports/credentials.js";
import type { AcpHost } from "./host.js";

const EXISTING_CREDENTIAL: AuthMethod = {
  id: "existing-credential",
  name: "Use a stored credential",
  description:
    "Run `indusagi auth login <provider>` in a terminal, and then choose this. " +
    "Or set a key such as ANTHROPIC_API_KEY in this agent's environment, and restart the agent.",
};

/** The protocol allows terminal methods only for an editor that says it can run them. */
export function authMethods(signIns: readonly SignIn[], editor: ClientCapabilities | undefined): AuthMethod[] {
  return [...(editor?.auth?.terminal ? signIns.map(terminalMethod) : []), EXISTING_CREDENTIAL];
}

/**
 * Succeeds if a model can be used now. An editor shouldn't pass a terminal method, but one that does so after running
 * it gets the same check.
 */
export async function authenticate(host: AcpHost, methodId: string): Promise<void> {
  const ids = [EXISTING_CREDENTIAL, ...host.signIns.map(terminalMethod)].map(({ id }) => id);
  if (!ids.includes(methodId)) throw RequestError.invalidParams(undefined, `there is no auth method "${methodId}".`);
  const checked = await host.checkCredentials();
  if (!checked.ok) throw RequestError.authRequired(undefined, checked.error);
}

/** The editor appends `args` to the command line that starts the agent. */
function terminalMethod({ provider, name, method }: SignIn): AuthMethod {
  const usesKey = method === "api-key";
  return {
    type: "terminal",
    id: `${provider}-${method}`,
    name: usesKey ? `${name}: enter an API key` : `${name}: sign in with a browser`,
    description: "The credential is stored in your indusagi profile.",
    args: ["auth", "login", provider, ...(usesKey ? ["--api-key"] : [])],
  };
}
