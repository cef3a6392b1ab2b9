import type { Agent, AgentOptions } from "node:http";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";

/** An https target is tunnelled, so the proxy sees neither keys nor content. */
export function proxyAgent(proxy: URL, target: URL, options: AgentOptions): Agent {
  if (target.protocol === "https:") return new HttpsProxyAgent(proxy, options);
  return new HttpProxyAgent(proxy, { autoSelectFamilyAttemptTimeout: options.autoSelectFamilyAttemptTimeout });
}
