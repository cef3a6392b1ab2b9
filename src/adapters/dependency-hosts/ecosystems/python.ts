import { join } from "node:path";
import { configHome } from "../../base/files/config-home.js";
import { operandsOf, optionUrls } from "../arguments.js";
import type { Context, Ecosystem } from "../ecosystem.js";
import { textOf } from "../project-files.js";
import { isArchive, under, urlsAt, urlsIn } from "../urls.js";

const INSTALL = /^(?:install|add|download|wheel)$/;
const REQUIREMENTS = /(?:requirements|constraints)[\w.-]*(?:\/[\w.-]+)?\.(?:txt|in)$/;
const PACKAGE_NAME = /^[a-z][\w-]*(?=$|[\s=<>~![@;])/i;
const MAX_SAMPLES = 2;

/** pip lets a value go on over indented lines. */
const pipIndexes = urlsAt(/(?:index[-_]url|find[-_]links)[ \t]*[=:].*(?:\n[ \t]+\S.*)*/g);
const tomlSources = urlsAt(
  /\b(?:url|git|registry|find-links)"?[ \t]*[=:][ \t]*(?:\[[^\]]*|"[^"]*|'[^']*)|@ *[\w+]+:\/\/\S+/g,
);
const pipDefault = urlsAt(/Package\s+Index\s+\(default\s+[^)]+/g);
const wide = { COLUMNS: "1000" };

export const python: Ecosystem = {
  programs: /^(?:pip[\d.]*|pipx|pipenv|pip-compile|pip-sync|uv|uvx|poetry|pdm|hatch|tox|nox)$/,
  variables: /^(?:PIP|UV)_(?:.*INDEX(?:_URL)?|FIND_LINKS)$/,
  questions: [
    { program: "pip", args: ["install", "--help"], env: wide, read: pipDefault },
    { program: "python3", args: ["-m", "pip", "install", "--help"], env: wide, read: pipDefault },
    { program: "uv", args: ["pip", "install", "--help"], read: urlsAt(/index\s+\(by\s+default:\s+<[^>]+/g) },
    {
      program: "poetry",
      args: ["--no-plugins", "--no-cache", "--directory", "{scratch}", "lock"],
      env: { POETRY_VIRTUALENVS_CREATE: "false", POETRY_KEYRING_ENABLED: "false" },
      files: { "pyproject.toml": '[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npip = "*"\n' },
    },
    // Debian's Python has no pip outside a virtual environment, only the wheel that it fills one from.
    {
      program: "python3",
      args: [
        "-c",
        `import ensurepip, glob, runpy, sys, sysconfig
folders = [sysconfig.get_config_var("WHEEL_PKG_DIR"), ensurepip.__path__[0] + "/_bundled"]
sys.path[:0] = [wheel for folder in folders if folder for wheel in glob.glob(folder + "/pip-*.whl")]
sys.argv[1:] = ["install", "--help"]
runpy.run_module("pip", run_name="__main__")`,
      ],
      env: wide,
      read: pipDefault,
    },
  ],
  configured({ env, home }, read) {
    const config = configHome(env, home);
    const pipFolders = ["/etc", "/etc/xdg/pip", join(config, "pip"), join(home, ".pip")];
    const pip = [env.PIP_CONFIG_FILE, ...pipFolders.map((folder) => join(folder, "pip.conf"))];
    const uv = [env.UV_CONFIG_FILE, "/etc/uv/uv.toml", join(config, "uv/uv.toml")];
    return [
      ...pip.flatMap((path) => (path ? pipIndexes(read(path)) : [])),
      ...uv.flatMap((path) => (path ? tomlSources(read(path)) : [])),
    ];
  },
  projectFiles: [
    [/\/(?:pyproject\.toml|uv\.toml|Pipfile|Pipfile\.lock|(?:uv|poetry|pdm)\.lock|pylock[\w.]*\.toml)$/, tomlSources],
    [REQUIREMENTS, (text) => urlsIn(text.replace(/(?:^|\s)#.*/g, "\n"))],
    [/\/pip\.conf$/, pipIndexes],
  ],
  named: (args) => [
    ...optionUrls(args, /^(?:-i|-f|--(?:extra-)?index-url|--(?:default-)?index|--find-links|--from|--with)$/),
    ...operandsOf(args, INSTALL).flatMap(urlsIn),
  ],
  async downloads(registry, lookup, context) {
    // A tool that was only seen to connect has told us a host, and the standard path is the best guess.
    const index = new URL(registry).pathname === "/" ? [registry, under(registry, "simple")] : [registry];
    const names = samplePackages(context);
    const pages = index.flatMap((url) => names.map((name) => under(url, `${name}/`)));
    const found = pages.map(async (page) => lookup.redirects(lastFileOn(page, await lookup.text(page))));
    return (await Promise.all(found)).flat();
  },
};

/** A mirror has pip. An index of a few private packages has one that the command or the project wants. */
function samplePackages({ args, files }: Context): string[] {
  const declared = files().flatMap((path) => {
    if (REQUIREMENTS.test(path)) return textOf(path).split("\n");
    return path.endsWith("/pyproject.toml")
      ? (/^dependencies *= *\[\s*["']([^"']+)/m.exec(textOf(path))?.[1] ?? [])
      : [];
  });
  const wanted = [...operandsOf(args, INSTALL), ...declared].flatMap((line) => PACKAGE_NAME.exec(line) ?? []);
  return ["pip", ...wanted.slice(0, MAX_SAMPLES)].map((name) => name.toLowerCase().replaceAll("_", "-"));
}

function lastFileOn(page: string, html: string): string {
  const link = [...html.matchAll(/href=["']([^"']+)/g)].map(([, href = ""]) => href).findLast(isArchive);
  return link && URL.canParse(link, page) ? new URL(link, page).href : "";
}
