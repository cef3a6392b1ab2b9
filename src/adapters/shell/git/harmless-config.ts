import type { ConfigEntry } from "./config-file.js";

/** Sections in which no key names a program, or a file that git would write or take orders from. */
const SECTIONS = ["advice", "apply", "author", "checkout", "color", "column", "committer", "index", "rerere", "user"];

/** The harmless keys of other sections. A star stands for any subsection. */
const KEYS: Readonly<Record<string, string>> = {
  core: `abbrev autocrlf bare commentchar commitgraph compression eol filemode ignorecase logallrefupdates longpaths
    multipackindex precomposeunicode preloadindex quotepath repositoryformatversion safecrlf sharedrepository
    sparsecheckout sparsecheckoutcone splitindex symlinks trustctime untrackedcache whitespace`,
  blame: "date ignorerevsfile markignoredlines showemail",
  branch: "autosetupmerge autosetuprebase sort",
  "branch.*": "description merge rebase gh-merge-base github-pr-base-branch github-pr-owner-number vscode-merge-base",
  commit: "cleanup gpgsign status verbose",
  diff: "algorithm colormoved context ignoresubmodules mnemonicprefix noprefix renamelimit renames submodule",
  extensions: "objectformat refstorage relativeworktrees worktreeconfig",
  feature: "experimental manyfiles",
  fetch: "parallel prune prunetags recursesubmodules writecommitgraph",
  gc: "auto autodetach autopacklimit",
  gpg: "format",
  gui: "geometry wmstate",
  http: "lowspeedlimit lowspeedtime postbuffer version",
  i18n: "commitencoding logoutputencoding",
  init: "defaultbranch",
  lfs: "repositoryformatversion",
  "lfs.*": "access locksverify",
  log: "abbrevcommit date decorate follow mailmap",
  maintenance: "auto",
  merge: "autostash conflictstyle ff log renamelimit renames",
  pack: "threads windowmemory",
  protocol: "version",
  pull: "autostash ff rebase",
  push: "autosetupremote default followtags",
  rebase: "autosquash autostash updaterefs",
  "remote.*": "fetch gh-resolved partialclonefilter promisor prune prunetags skipdefaultupdate skipfetchall tagopt",
  status: "branch relativepaths short showstash showuntrackedfiles submodulesummary",
  submodule: "active fetchjobs recurse",
  "submodule.*": "active branch fetchrecursesubmodules ignore shallow",
  tag: "gpgsign sort",
};

/** Keys whose value is a URL, or may be one in place of a remote's name. */
const URL_KEYS = /^(?:remote\.\*\.(?:push)?url|remote\.pushdefault|branch\.\*\.(?:push)?remote|submodule\.\*\.url)$/;
const BUILT_IN_SCHEME = /^(?:https?|ftps?|file|git|ssh|git\+ssh|ssh\+git):\/\//;
/** For `name::address` and `name://address`, git runs the program `git-remote-name`. */
const NAMES_A_HELPER = /^[a-z0-9+.-]*:(?::|\/\/)/i;

/** Whether git runs no program of a command's choosing on account of this entry. What isn't known is not harmless. */
export function isHarmless({ key, value = "" }: ConfigEntry, mayBeWorkTree: (path: string) => boolean): boolean {
  const parts = key.split(".");
  const [section = "", name = ""] = [parts[0], parts.at(-1)];
  const group = parts.length > 2 ? `${section}.*` : section;
  const pattern = `${group}.${name}`;

  if (URL_KEYS.test(pattern)) return BUILT_IN_SCHEME.test(value) || !(NAMES_A_HELPER.test(value) || value[0] === "-");
  if (pattern === "submodule.*.update") return ["checkout", "merge", "none", "rebase"].includes(value);
  if (pattern === "core.worktree") return mayBeWorkTree(value);
  const listed = Object.hasOwn(KEYS, group) ? KEYS[group]?.split(/\s+/) : undefined;
  return SECTIONS.includes(section) || listed?.includes(name) === true;
}
