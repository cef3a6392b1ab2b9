import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../../support/scratch.js";
import { type Case, checkHolds, type Job } from "../harness/job.js";
import { answer, TOKEN_PATH } from "../harness/model.js";
import { indusagi, KEY, PROMPT } from "../harness/site.js";

const ONE_SHOT = indusagi("-p", PROMPT);

/** Each is given the site, and returns its environment. Its base URL is set in the settings. */
const PROVIDERS = [
  ["anthropic/claude-sonnet-4-6", () => ({})],
  ["openai/gpt-4o", () => ({ OPENAI_API_KEY: KEY })],
  ["openai/gpt-6.2-sol", () => ({ OPENAI_API_KEY: KEY })],
  ["google/gemini-4-neon", () => ({ GEMINI_API_KEY: KEY })],
  ["google-vertex/gemini-4-neon", googleAccount],
  [
    "amazon/anthropic.claude-sonnet-5-5",
    () => ({ AWS_REGION: "us-east-1", AWS_ACCESS_KEY_ID: "DUMMYKEYID", AWS_SECRET_ACCESS_KEY: KEY }),
  ],
  ["azure/gpt-6.2-sol", () => ({ AZURE_OPENAI_API_KEY: KEY })],
  ["nvidia/nvidia/nemotron-3-ultra-550b-a55b", () => ({ NVIDIA_API_KEY: KEY })],
  ["kimi/kimi-k3.1-pro", () => ({ MOONSHOT_API_KEY: KEY })],
  ["minimax/MiniMax-M4", () => ({ MINIMAX_API_KEY: KEY })],
  ["openrouter/anthropic/claude-sonnet-5.6", () => ({ OPENROUTER_API_KEY: KEY })],
  ["ollama/qwen3:8b", () => ({})],
] as const;

export const start: Job[] = [
  {
    name: "cold",
    work: "The answer job, over TLS and with nothing cached.",
    cases: [
      answering("Plain HTTP, cached code", () => ({})),
      answering("TLS", overTls),
      answering("No code cache", (site) => ({ before: () => site.forget("code-cache") })),
      answering("No profile at all", (site) => ({ before: () => site.forget(".") })),
    ],
  },
  {
    name: "providers",
    work: "The answer job, for each provider.",
    cases: PROVIDERS.map(([model, environment]) =>
      answering(model, (site) => {
        site.settings({ defaultModel: model, providers: { [model.split("/")[0]]: { baseUrl: site.model.url } } });
        Object.assign(site.env, environment(site));
        return {};
      }),
    ),
  },
];

function answering(label, setUp): Case {
  return {
    label,
    async prepare(site) {
      const { before } = await setUp(site);
      return async () => {
        before?.();
        const { figures, heard } = await site.converse(ONE_SHOT, [answer]);
        checkHolds(heard.first, PROMPT, "the request");
        return { ...figures, "request bytes": heard.first.length };
      };
    },
  };
}

async function overTls(site) {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(site.root, name));
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bench".split(" ");
  const files = ["-keyout", key, "-out", cert];
  execFileSync("openssl", [...request, "-addext", "subjectAltName=IP:127.0.0.1", ...files], { stdio: "pipe" });
  await site.serve({ key: readFileSync(key), cert: readFileSync(cert) });
  site.env.NODE_EXTRA_CA_CERTS = cert;
  return {};
}

/** The one kind of Google credential that names its own token endpoint. */
function googleAccount({ root, model }) {
  const account = {
    type: "external_account",
    audience: "bench",
    subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
    token_url: model.url + TOKEN_PATH,
    credential_source: { file: join(root, "subject") },
  };
  writeFiles(root, { subject: KEY, "account.json": JSON.stringify(account) });
  return { GOOGLE_APPLICATION_CREDENTIALS: join(root, "account.json"), GOOGLE_CLOUD_PROJECT: "bench" };
}
