import type { SimpleCommand, Word } from "../../../ports/command-parser.js";
import { nameOf } from "../../paths.js";
import { type Arguments, byProgram, leadingOptions, names, tableName } from "./arguments.js";

/** The programs that have subcommands, each with those of its global options that take a value. */
const GLOBAL_OPTIONS = byProgram({
  git: names("-C -c --git-dir --work-tree --namespace --super-prefix --config-env --attr-source --shallow-file"),
  npm: names(`-C -w --prefix --workspace --registry --userconfig --globalconfig --cache --loglevel --tag --access --otp
    --scope --omit --include --location --script-shell --proxy --https-proxy --cafile`),
  pnpm: names(`-C -F --dir --filter --filter-prod --registry --reporter --loglevel --store-dir --workspace-concurrency
    --package --tag --access --otp`),
  yarn: names("--cwd --registry --cache-folder --modules-folder --mutex --network-timeout --use-yarnrc --otp"),
  bun: names("-F --cwd --filter"),
  cargo: names("-C -Z --config --color --manifest-path"),
  go: names("-C"),
  pip: names("--python --log --proxy --retries --timeout --cache-dir --cert --client-cert --trusted-host"),
  uv: names("--directory --project --cache-dir --config-file --color --allow-insecure-host"),
  poetry: names("-C -P --directory --project"),
  "docker podman nerdctl buildah": names(`-H -c -l --host --context --config --log-level --tlscacert --tlscert --tlskey
    --connection --url --root --namespace`),
  "docker-compose": names("-f -p --file --project-name --profile --env-file --project-directory"),
  "kubectl oc": names(`-n -s -v --namespace --context --cluster --kubeconfig --server --user --token --as --as-group
    --request-timeout --cache-dir --certificate-authority --client-certificate --client-key`),
  helm: names("-n --namespace --kube-context --kubeconfig --kube-apiserver --kube-token --registry-config"),
  "gh glab": names("-R --repo --hostname"),
  aws: names(`--profile --region --endpoint-url --output --query --color --ca-bundle --cli-read-timeout
    --cli-connect-timeout`),
  gcloud: names("--project --account --configuration --format --verbosity --impersonate-service-account"),
  az: names("-o --output --query --subscription"),
  pulumi: names("-C -s --cwd --stack --color"),
  "hg sl jj": names("-R --repository --cwd --config"),
  "terraform tofu terragrunt": [],
  "deno gem bundle composer dotnet twine hatch pdm flit pipx rustup conda brew apt apt-get systemctl svn": [],
});

export function hasSubcommands(program: Word): boolean {
  return GLOBAL_OPTIONS.has(tableName(program));
}

/** A program's global options, and as operands its subcommand with all that follows. */
export function globalOptions<W extends Word>([program, ...args]: readonly W[]): Arguments<W> {
  const name = tableName(program);
  const valued = GLOBAL_OPTIONS.get(name);
  if (!valued) return { options: [], operands: args };
  const hasToolchain = name === "cargo" && args[0]?.startsWith("+");
  return leadingOptions(hasToolchain ? args.slice(1) : args, valued);
}

/** The words with the program's base name, and without the global options before a subcommand. */
export function plainWords({ words }: Pick<SimpleCommand, "words">): readonly Word[] {
  const [program, ...args] = words;
  if (program === undefined) return words;
  const { operands } = globalOptions(words);
  return [nameOf(program), ...(operands.length > 0 ? operands : args)];
}
