/** `.env`, `.env.local`, `prod.env`, `.envrc`, `.flaskenv` and `.dev.vars`, but not code such as `.env.ts`. */
const FAMILY = /(?:^|\/)(?:\.env(?:rc)?(?:[._-][^/]*)?|[^/]+\.env|\.flaskenv|\.dev\.vars(?:\.[^/]*)?)$/;
/** These are written to be shared, so their values are no secrets. */
const TEMPLATE_OR_CODE =
  /[._-](?:example|sample|template|tpl|dist|schema|[cm]?[jt]s)(?:\.env)?$|(?:^|\/)(?:example|sample)\.env$/;

/** A setting that is commented out counts too: it is often the production value. */
const SETTING =
  /^[ \t#]{0,40}(?:export +)?([A-Za-z_][\w.-]{0,99})[ \t]*(?:=|: )[ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|`([^`]*)`|(.*))/gm;
const EXPANSION = /^\$(?:\{\w+\}|[A-Z_][A-Z0-9_]*|\(.*\))$/;

export function isEnvFile(path: string): boolean {
  return FAMILY.test(path) && !TEMPLATE_OR_CODE.test(path);
}

/** Names and values. A value with escapes comes twice: as it is written, and as programs get it. */
export function parseEnvFile(text: string): [name: string, value: string][] {
  return [...text.matchAll(SETTING)].flatMap(([, name = "", double, single, backticked, bare = ""]) => {
    const written = double ?? single ?? backticked ?? bare.replace(/\s#.*/, "").trim();
    if (single === undefined && EXPANSION.test(written)) return [];
    const unescaped = double?.replace(/\\(.)/g, (_, escaped) => (escaped === "n" ? "\n" : escaped)) ?? written;
    return [...new Set([written, unescaped])].map((value): [string, string] => [name, value]);
  });
}
