// Each function takes the text of a package manager's configuration. Comments go too, since old tokens end up there.

const SECRET_NAME = /auth|ident|token|passw|passphrase|secret|key(?!ring)|credential|username|login/i;
/** A pair in an inline table, with the comma that goes with it. */
const INLINE_PAIR = /(?<=\{)\s*([\w-]+)\s*=\s*(?:"[^"]*"|'[^']*')\s*,?|,\s*([\w-]+)\s*=\s*(?:"[^"]*"|'[^']*')/g;
const LONG_STRING = /^(.*?)=\s*("""|''')[\s\S]*?\2/gm;
/** A value that can't be a password, whatever its name. */
const HARMLESS = /^(?:true|false|[\d.]{1,3}|UTF-8|https?:\/\/[^\s?]+)$/i;

function withoutLogins(text: string): string {
  return text.replace(/:\/\/[^\s/"'<]*@/g, "://");
}

/** The name that a line sets, without the host or scope that npm puts before it. Empty for a section's heading. */
function nameOn(line: string): string {
  const [, name = ""] = /^\s*([^\s[][^=]*?)(?:\s*=|:\s|:$|\s+["'])/.exec(line) ?? [];
  return name.slice(name.lastIndexOf(":") + 1);
}

function withoutInlineSecrets(text: string): string {
  const cleaned = text.replace(INLINE_PAIR, (pair, first, later) => (SECRET_NAME.test(first ?? later) ? "" : pair));
  // Removing a table's first pair makes another the first.
  return cleaned === text ? text : withoutInlineSecrets(cleaned);
}

/** For files with a setting on each line: INI, TOML and simple YAML. */
export function cleanSettings(text: string): string {
  const flattened = text.replace(LONG_STRING, (setting, name) => (SECRET_NAME.test(name) ? "" : setting));
  const kept: string[] = [];
  let secretDepth: number | undefined;
  for (const line of withoutInlineSecrets(withoutLogins(flattened)).split(/\r?\n/)) {
    const depth = line.search(/\S/);
    // What is indented under a secret's name is its value.
    if (secretDepth !== undefined && depth > secretDepth) continue;
    secretDepth = SECRET_NAME.test(nameOn(line)) ? depth : undefined;
    if (secretDepth === undefined && !/^\s*[#;]/.test(line)) kept.push(line.replace(/\s+#[^"']*$/, ""));
  }
  return kept.join("\n");
}

/** A build may keep a secret under any name, so only the tools' own settings and harmless values stay. Proxies go. */
export function cleanGradleProperties(text: string): string {
  const isKept = (line: string) => {
    const [, name = "", value = ""] = /^\s*([\w.-]+)\s*[=:]\s*(.*?)\s*$/.exec(line) ?? [];
    if (SECRET_NAME.test(name) || /proxy/i.test(name)) return false;
    return /^(?:org\.gradle\.(?!project\.)|kotlin\.|android\.)/.test(name) || HARMLESS.test(value);
  };
  const lines = withoutLogins(text.replace(/\\\r?\n\s*/g, "")).split("\n");
  const withoutOption = (line: string) => line.replace(/-D\S+/g, (option) => (SECRET_NAME.test(option) ? "" : option));
  return `${lines.filter(isKept).map(withoutOption).join("\n")}\n`;
}

/** Mirrors and repositories stay. Servers, proxies and any property that could be a secret go. */
export function cleanMavenSettings(text: string): string {
  const cleanProperty = (element: string, name: string, value = "") =>
    !SECRET_NAME.test(name) && HARMLESS.test(value.trim()) ? element : "";
  return withoutLogins(text)
    .replace(/<!--[\s\S]*?-->/g, "")
    .replace(/<(servers|proxies)\b[^>]*(?<!\/)>[\s\S]*?<\/\1\s*>/g, "")
    .replace(/(?<=<properties\s*>)[\s\S]*?(?=<\/properties\s*>)/g, (properties) =>
      properties.replace(/<([\w.-]+)[^>]*(?<!\/)>([\s\S]*?)<\/\1\s*>/g, cleanProperty),
    );
}
