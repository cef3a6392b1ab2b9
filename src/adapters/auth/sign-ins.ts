import type { Environment } from "../../ports/io.js";
import type { Settings } from "../../ports/settings.js";
import { providerTable } from "../models/providers.js";
import { oauthClient } from "./oauth-clients.js";

export interface SignIn {
  readonly provider: string;
  readonly name: string;
  readonly method: "browser" | "api-key";
}

/** The forms of `auth login` that make a provider usable with no other setup. */
export function availableSignIns(providers: Settings["providers"], env: Environment): SignIn[] {
  const rows = providerTable(providers, env).filter(({ baseUrl, keyVariables }) => baseUrl && keyVariables.length > 0);
  return rows.flatMap(({ id, name }) => {
    const client = oauthClient(id, providers);
    const methods: SignIn["method"][] =
      client?.clientId || client?.registrationId ? ["browser", "api-key"] : ["api-key"];
    return methods.map((method) => ({ provider: id, name, method }));
  });
}
