import type { Word } from "../../../ports/command-parser.js";
import { allOptions, findOption, isOption, names } from "./arguments.js";

/** Judges the words after a program's global options. */
type Match = (args: readonly Word[]) => boolean;

interface RemoteCommand {
  readonly programs: readonly string[];
  readonly matches: Match;
  readonly clause: string;
  /** Set if `--dry-run` or `--help` would not hold the program back. */
  readonly ignoresDryRun?: boolean;
}

const PUSHES = "it pushes to a remote";
const PUBLISHES = "it publishes a package";
const CHANGES_REGISTRY = "it changes a package registry";
const PUSHES_IMAGE = "it pushes an image to a registry";
const CHANGES_FORGE = "it changes a hosted repository";
const CHANGES_CLUSTER = "it changes a cluster";
const CHANGES_INFRASTRUCTURE = "it changes infrastructure";
const CHANGES_CLOUD = "it changes cloud resources";
const DEPLOYS = "it changes a deployment";
const RUNS_REMOTELY = "it runs commands on another machine";
const COPIES = "it copies files to another machine";

/** Matches subcommands, given as paths such as `pr create|merge`. Commas separate paths, and `*` is any word. */
function verbs(text: string): Match {
  const paths = text.split(",").map((path) => names(path).map((step) => step.split("|")));
  return (args) => paths.some((path) => follows(args, path));
}

function follows(args: readonly Word[], path: readonly (readonly string[])[]): boolean {
  let depth = 0;
  for (const [at, word] of args.entries()) {
    const step = path[depth];
    if (!step) break;
    if (isOption(word)) continue;
    if (step.includes("*") || (word !== undefined && step.includes(word))) depth++;
    // A word after an option may be its value.
    else if (!isOption(args[at - 1])) return false;
  }
  return depth === path.length;
}

/** Matches if any word fits, for programs that take a list of goals or nest their subcommands deeply. */
function anyWord(pattern: RegExp): Match {
  return (args) => args.some((word) => word !== undefined && pattern.test(word));
}

function unless(exception: Match, matches: Match): Match {
  return (args) => matches(args) && !exception(args);
}

function both(first: Match, second: Match): Match {
  return (args) => first(args) && second(args);
}

function hasOption(wanted: string, valued = ""): Match {
  return (args) => findOption(allOptions(args, names(valued)), wanted) !== undefined;
}

const always: Match = () => true;

/** `gh api` posts as soon as it has a field, and every GraphQL request is a post. */
function changesThroughApi(args: readonly Word[]): boolean {
  const parsed = allOptions(args, names("-X --method -f -F --field --raw-field --input -H --header -q --jq -t -p"));
  const [subcommand, endpoint] = parsed.operands;
  if (subcommand !== "api") return false;
  if (endpoint === "graphql") return args.some((word) => word === undefined || /\bmutation\b|=@|^--input/.test(word));
  const method = findOption(parsed, "-X --method");
  if (method) return !/^(GET|HEAD)$/i.test(method.value ?? "");
  return findOption(parsed, "-f -F --field --raw-field --input") !== undefined;
}

const AWS_LOCAL = names("configure help history sso login logout");
const AWS_READS =
  /^((batch-)?(describe|list|get|head|search|lookup|filter|select|validate|estimate|simulate|assume|download)(-|$)|(ls|query|scan|tail|wait|help|presign|login|update-kubeconfig)$)/;

function changesAws(args: readonly Word[]): boolean {
  const { operands } = allOptions(args, names("--profile --region --output --endpoint-url --exclude --include"));
  const [service = "", verb] = operands;
  if (operands.length < 2 || AWS_LOCAL.includes(service) || operands.at(-1) === "help") return false;
  if (service === "s3" && (verb === "cp" || verb === "sync")) return copiesToBucket(operands.slice(1));
  return !AWS_READS.test(verb ?? "");
}

/** Takes a verb, a source and then destinations. */
function copiesToBucket(args: readonly Word[]): boolean {
  const destinations = allOptions(args).operands.slice(2);
  return destinations.some((word) => word === undefined || /^(s3|gs):\/\//.test(word));
}

const CLOUD_VERB =
  /^(create|delete|destroy|update|deploy|patch|set|add|remove|rm|mv|start|stop|restart|reset|resize|scale|enable|disable|import|restore|submit|publish|upload|purge|execute|invoke|ssh|scp|up)(-[a-z-]+)?$/;
const CLOUD_LOCAL = verbs("config|configure|auth|components|help|topic|account|extension|bicep|emulators|find");

/** The verb of a cloud CLI comes after any number of groups, and before the options. */
function changesCloud(args: readonly Word[]): boolean {
  const { operands } = allOptions(args, names("--project --region --zone --subscription -g -n --name"));
  const verb = operands.find((word = "") => CLOUD_VERB.test(word) || /^(list|describe|show|get|read)\b/.test(word));
  return CLOUD_VERB.test(verb ?? "") && !CLOUD_LOCAL(args);
}

const SSH_VALUED = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w";

function connects(args: readonly Word[]): boolean {
  const isLocalQuery = args[0] === "-G" || args[0] === "-V";
  return !isLocalQuery && allOptions(args, names(SSH_VALUED)).operands.length > 0;
}

const HOST_PATH = /^[^/]+:/;

/** Whether any operand after the first is on a host, or may be. */
function copiesToHost(valued: string, unknownCounts: boolean): Match {
  return (args) => {
    const destinations = allOptions(args, names(valued)).operands.slice(1);
    return destinations.some((word) => (word === undefined ? unknownCounts : HOST_PATH.test(word)));
  };
}

const RSYNC_VALUED = "-e -f --rsh --filter --exclude --include --exclude-from --files-from --chown --port";

/** With no subcommand, or with a folder, `vercel` deploys. */
function deploysByDefault(args: readonly Word[]): boolean {
  const { operands } = allOptions(args, names("-t -S -e --token --scope --env --cwd --target"));
  return !hasOption("-v --version")(args) && /^($|[./])/.test(operands[0] ?? "");
}

function row(programs: string, matches: Match, clause: string): RemoteCommand {
  return { programs: names(programs), matches, clause };
}

/** The commands that change a remote system for good. */
export const REMOTE_COMMANDS: readonly RemoteCommand[] = [
  row("git", unless(unless(hasOption("--no-dry-run"), hasOption("-n", "-o --push-option")), verbs("push")), PUSHES),
  row("git", verbs("send-pack|http-push, lfs|subtree push, svn dcommit, p4 submit, flow * publish"), PUSHES),
  row("git", verbs("send-email|imap-send"), "it sends email"),
  row("git-push git-send-pack gh-pages", always, PUSHES),
  row("hg sl jj git-lfs dvc", verbs("push, git push"), PUSHES),
  row("svn", verbs("commit|ci|import"), PUSHES),

  row("npm", verbs("pu|pub|publ|publi|publis"), PUBLISHES),
  row("npm pnpm bun deno jsr lerna changeset vsce ovsx", verbs("publish, recursive publish"), PUBLISHES),
  // Yarn 1 publishes in spite of `--dry-run`.
  {
    ...row("yarn", unless(hasOption("-h --help"), verbs("publish, workspace * publish")), PUBLISHES),
    ignoresDryRun: true,
  },
  row("yarn", verbs("npm publish, workspace * npm publish"), PUBLISHES),
  row("yarn", both(verbs("workspaces foreach"), anyWord(/^publish$/)), PUBLISHES),
  row("cargo", unless(hasOption("-n"), verbs("publish")), PUBLISHES),
  row("poetry uv hatch pdm flit rye maturin", verbs("publish|upload"), PUBLISHES),
  row("twine cabal stack conan anaconda", verbs("upload"), PUBLISHES),
  row("gem nuget dotnet pod", verbs("push, nuget|trunk push"), PUBLISHES),
  row("dart flutter mix", verbs("pub publish, hex.publish"), PUBLISHES),
  row("mvn mvnw", anyWord(/^(deploy(:deploy(-file)?)?|site-deploy|release:(prepare|perform)|jib:build)$/), PUBLISHES),
  row(
    "gradle gradlew sbt",
    unless(hasOption("-m"), anyWord(/(^|:)(publish(?!\w*(Local|M2))([A-Z]\w*)?|uploadArchives|jib)$/)),
    PUBLISHES,
  ),
  row("semantic-release release-it np", unless(hasOption("-d -v --version --preview"), always), PUBLISHES),
  row("goreleaser", unless(hasOption("--snapshot"), verbs("release")), PUBLISHES),
  row(
    "npm pnpm yarn",
    verbs(`unpublish|deprecate|undeprecate, dist-tag|dist-tags|tag|owner add|rm|remove, npm tag add|remove,
      access set|grant|revoke|public|restricted, token create|revoke, team|org create|destroy|add|set|rm`),
    CHANGES_REGISTRY,
  ),
  row("cargo gem dotnet nuget vsce", verbs("yank|unpublish, nuget delete"), CHANGES_REGISTRY),
  row("cargo gem", both(verbs("owner"), hasOption("-a -r --add --remove")), CHANGES_REGISTRY),

  row("docker podman nerdctl buildah docker-compose", verbs("push, image|manifest|compose|plugin push"), PUSHES_IMAGE),
  row(
    "docker",
    both(verbs("build|buildx|compose"), anyWord(/^--push(=true)?$|push=true|^type=registry(?!,ref)/)),
    PUSHES_IMAGE,
  ),
  row("docker", verbs("buildx imagetools create"), PUSHES_IMAGE),
  row("crane oras skopeo", verbs("push|copy|cp|delete|sync|tag"), PUSHES_IMAGE),
  row("helm", verbs("push|cm-push"), PUBLISHES),

  row(
    "gh glab",
    verbs(`pr|mr|issue create|new|edit|update|close|reopen|delete|comment|note|merge|review|approve|revoke|ready,
      pr|mr|issue lock|unlock|pin|unpin|transfer|develop|rebase|revert|update-branch,
      repo create|new|delete|edit|fork|rename|archive|unarchive|sync|transfer, repo deploy-key|autolink add|create|delete,
      release|gist|label|project|codespace|snippet create|new|edit|delete|delete-asset|upload|rename|close,
      project item-add|item-create|item-edit|item-delete|item-archive|field-create|field-delete, label clone,
      workflow|run|ci|schedule run|enable|disable|rerun|retry|trigger|cancel|delete,
      secret|variable|ssh-key|gpg-key|cache set|add|update|delete|remove`),
    CHANGES_FORGE,
  ),
  row("gh glab", changesThroughApi, CHANGES_FORGE),

  row(
    "kubectl oc",
    verbs(`apply|create|delete|edit|patch|replace|scale|autoscale|expose|run|set|label|annotate|taint|debug|exec|cp,
      drain|cordon|uncordon, rollout restart|undo|pause|resume, certificate approve|deny`),
    CHANGES_CLUSTER,
  ),
  row("helm", verbs("install|upgrade|uninstall|delete|del|un|rollback"), CHANGES_CLUSTER),
  row("helmfile skaffold", verbs("apply|sync|destroy|deploy|run|delete"), CHANGES_CLUSTER),
  row("argocd", verbs("app create|delete|sync|set|rollback"), CHANGES_CLUSTER),
  row("eksctl", verbs("create|delete|upgrade|update|scale"), CHANGES_CLUSTER),

  row(
    "terraform tofu terragrunt",
    verbs(`apply|destroy|import|taint|untaint|force-unlock, state rm|mv|push|replace-provider, workspace delete,
      run-all|run apply|destroy`),
    CHANGES_INFRASTRUCTURE,
  ),
  row("pulumi", verbs("up|update|destroy|down|import, stack rm, state delete"), CHANGES_INFRASTRUCTURE),
  row("cdk cdktf sam serverless sls sst", verbs("deploy|destroy|remove|delete|bootstrap|sync"), CHANGES_INFRASTRUCTURE),
  row(
    "ansible-playbook",
    unless(hasOption("-C --check --syntax-check --list-tasks --list-hosts --version"), always),
    RUNS_REMOTELY,
  ),

  row("aws", changesAws, CHANGES_CLOUD),
  row("gcloud az doctl hcloud", changesCloud, CHANGES_CLOUD),
  row(
    "gcloud",
    both(verbs("storage cp|rsync"), (args) => copiesToBucket(args.slice(1))),
    CHANGES_CLOUD,
  ),
  row("gsutil", verbs("rm|mv|mb|rb|setmeta, acl|iam set|ch"), CHANGES_CLOUD),
  row("gsutil", both(verbs("cp|rsync"), copiesToBucket), CHANGES_CLOUD),
  row("rclone", both(verbs("delete|deletefile|purge|move|moveto"), anyWord(HOST_PATH)), CHANGES_CLOUD),
  row(
    "rclone",
    both(verbs("copy|copyto|sync"), (args) => copiesToHost("", true)(args.slice(1))),
    CHANGES_CLOUD,
  ),

  row("vercel vc", deploysByDefault, DEPLOYS),
  row("vercel vc", verbs("deploy|redeploy|promote|rollback|remove|rm, env|alias|domains|dns add|set|rm"), DEPLOYS),
  row("netlify ntl firebase", anyWord(/^(deploy|[a-z:]+:(deploy|delete|remove|set|unset|disable))$/), DEPLOYS),
  row(
    "wrangler",
    verbs("deploy|publish|delete|rollback, pages|versions deploy|publish, secret put|delete|bulk"),
    DEPLOYS,
  ),
  row("wrangler", both(verbs("d1|kv|r2"), hasOption("--remote")), DEPLOYS),
  row(
    "fly flyctl",
    verbs("deploy|launch|destroy, apps|machine|volumes|secrets create|destroy|set|unset|restart"),
    DEPLOYS,
  ),
  row(
    "heroku",
    anyWord(/^(run|restart|[a-z:]+:(create|destroy|set|unset|scale|push|release|reset|rollback))$/),
    DEPLOYS,
  ),
  row("railway", verbs("up|down|deploy|redeploy|delete"), DEPLOYS),
  row("supabase", unless(hasOption("--local"), verbs("db push, functions deploy|delete, secrets set|unset")), DEPLOYS),
  row("kamal cap eb amplify eas", verbs("deploy|publish|push|submit|terminate, production|staging deploy"), DEPLOYS),

  // What follows the host belongs to the remote command.
  { ...row("ssh mosh sftp ssh-copy-id", connects, RUNS_REMOTELY), ignoresDryRun: true },
  row("scp", copiesToHost("-c -F -i -J -l -o -P -S", true), COPIES),
  row("rsync", unless(hasOption("-n --list-only", RSYNC_VALUED), copiesToHost(RSYNC_VALUED, false)), COPIES),
];
