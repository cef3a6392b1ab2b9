import { unlessAborted } from "../../domain/abort.js";
import { fail, ok } from "../../domain/result.js";
import type { ProviderSecret, SecretSource } from "../../ports/credentials.js";
import type { Environment } from "../../ports/io.js";
import type { ModelFailure } from "../../ports/model.js";
import type { Remedy } from "../../ports/remedy.js";
import type { Retryable } from "../../ports/result.js";
import type { Fetch } from "../base/http/fetch.js";
import { type Authorization, type CloudSignIn, fatal, transient } from "./authorization.js";
import { firstSet } from "./environment.js";
import type { ProviderRow } from "./providers.js";

export interface CredentialSources {
  readonly env: Environment;
  readonly secrets?: SecretSource;
  /** Told of each secret before it is used, so that it can be masked. */
  readonly onSecret?: (value: string) => void;
}

const SECRET_HEADER = /auth|key|token|secret/;

const ABORTED: ModelFailure = { kind: "aborted", message: "the request was aborted" };

const CLOUDS = { aws: () => import("./cloud/aws.js"), google: () => import("./cloud/google.js") };

/** Finds a provider's credential: in its variables, then in the store, then through its cloud's sign-in. */
export function createAuthorizer({ env, secrets, onSecret = () => {} }: CredentialSources) {
  const signIns = new Map<string, Promise<CloudSignIn>>();

  async function hasCredential(row: ProviderRow): Promise<boolean> {
    if (!row.baseUrl) return false;
    if (row.keyless || firstSet(env, credentialVariables(row))) return true;
    return (await secrets?.has(row.id)) ?? false;
  }

  async function findSecret(route: ProviderRow, signal: AbortSignal): Promise<Retryable<ProviderSecret | undefined>> {
    const value = firstSet(env, route.keyVariables);
    if (value) return ok({ kind: "api-key", value });
    if (!secrets || cloudOf(route)) return ok(undefined);
    return secrets.current(route.id, signal);
  }

  function cloudOf({ cloud }: ProviderRow) {
    return cloud && firstSet(env, cloud.variables) ? cloud.vendor : undefined;
  }

  async function authorize(route: ProviderRow, fetch: Fetch, signal: AbortSignal) {
    if (!/^https?:\/\//i.test(route.baseUrl) || !URL.canParse(route.baseUrl)) {
      const places = [route.urlVariable ?? [], `providers.${route.id}.baseUrl in the settings`].flat();
      return fatal(`${route.name} has no http or https URL. Set ${places.join(", or ")}`);
    }
    const baseUrl = route.baseUrl.replace(/\/+$/, "") + (route.path ?? "");
    for (const [name, value] of Object.entries(route.headers ?? {})) {
      if (SECRET_HEADER.test(name)) onSecret(value.replace(/^(Bearer|Basic) /i, ""));
    }
    const found = await findSecret(route, signal);
    if (!found.ok) return found.isTransient ? transient(found.error) : fatal(found.error);
    const secret = found.value;
    if (secret) {
      onSecret(secret.value);
      if (/^[ -~]+$/.test(secret.value)) return ok<Authorization>({ baseUrl, secret });
      return fatal(`the key for ${route.name} holds a line break or another odd character.`, signInTo(route));
    }

    const vendor = cloudOf(route);
    if (vendor) {
      const signIn = signIns.get(vendor) ?? CLOUDS[vendor]().then((cloud) => cloud.createSignIn(env, fetch, onSecret));
      signIns.set(vendor, signIn);
      // The sign-in is shared between requests, so an abort ends the wait and leaves it running.
      return (await unlessAborted((await signIn)(baseUrl), signal)) ?? fail(ABORTED);
    }
    return route.keyless ? ok<Authorization>({ baseUrl }) : fatal(`no credential for ${route.name}.`, signInTo(route));
  }

  return { hasCredential, authorize };
}

export function signInTo(route: ProviderRow): Remedy {
  return { code: "sign_in", provider: route.id, variables: credentialVariables(route), canStore: !route.cloud };
}

function credentialVariables({ keyVariables, cloud }: ProviderRow): readonly string[] {
  return [...keyVariables, ...(cloud?.variables ?? [])];
}
