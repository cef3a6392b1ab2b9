/** What servers and models wrap round a tool's name: a namespace before it, and template tokens or a count after. */
const WRAPPING = /^(\w+[.:/](?=[a-z_]))+|(<\|.*|:\d+|\(\))$/gis;
const MAX_LISTED = 30;

/** The one offered tool that a misspelt name can mean, if there is one. */
export function matchToolName(written: string, offered: readonly string[]): string | undefined {
  const plain = (name: string) => name.toLowerCase().replace(/[^a-z\d]/g, "");
  const readings = [written, written.trim().replace(WRAPPING, "")].map(plain);
  const [only, ...others] = offered.filter((name) => readings.includes(plain(name)));
  return others.length === 0 ? only : undefined;
}

export function unknownTool(name: string, offered: readonly string[]): string {
  const listed = offered.slice(0, MAX_LISTED).join(", ") + (offered.length > MAX_LISTED ? " and more" : "");
  return `no tool named "${name}" is available${listed && `. The tools are ${listed}.`}`;
}
