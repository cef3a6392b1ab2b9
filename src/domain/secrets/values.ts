// Judges names and values: which are secret, and which only look it.

const SECRET_WORD =
  /^(?:\w*(?:PASSWORD|PASSWD|PASSPHRASE|SECRET|TOKEN|APIKEY)|(?:DB|PG|SSH|SMTP|FTP|LDAP|\w*SQL|\w*MAIL|ADMIN|ROOT|USER|STORE|KEY)?(?:PASS|PWD|PW)|CREDENTIALS?)$/;
/** These make a key a secret one, unlike a sort key or a cache key. */
const KEY_KIND = /^(?:API|SECRET|PRIVATE|ACCESS|ENCRYPTION|SIGNING|MASTER|APP|LICENSE|AUTH|ADMIN|ACCOUNT|ROLE)$/;
const AMBIGUOUS_WORD = /^(?:KEYS?|AUTH|AUTHORIZATION|SALT|PAT|JWT|COOKIE|SECRETS|TOKENS)$/;
/** Endings that say which one it is, and not what it is. */
const VARIANT = /^(?:\d*|V\d|BASE|B64|BASE64|VALUE|OLD|NEW|DEV|TEST|LOCAL|STAGING|PROD|PRODUCTION|LIVE|RO|RW)$/;
/** Words that show that the value is not meant to be kept from anyone. */
const OPEN_WORD = /^(?:PUBLIC|PUB|PUBLISHABLE|ID|SHA|HASH|FINGERPRINT|GPG|CACHE|PAGE|NEXT|CONTINUATION|NAME|ARN)$/;

/** Every name that `secrecyOf` accepts holds one of these. It is a quick way to pass over most text. */
export const SECRET_STEM = /PASS|PW|SECRET|TOKEN|KEY|CREDENTIAL|AUTH|SALT|PAT|JWT|COOKIE/i;

/** `certain` for a name such as `PGPASSWORD`. `possible` for one such as `STRIPE_KEY`, where the value must decide. */
export function secrecyOf(name: string): "certain" | "possible" | undefined {
  if (name === "PWD" || name === "PASS" || !SECRET_STEM.test(name)) return undefined;
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .toUpperCase()
    .split(/[^A-Z0-9]+/);
  while (words.length > 1 && VARIANT.test(words.at(-1) ?? "")) words.pop();
  const [last = "", before = ""] = words.toReversed().map((word) => word.replace(/\d{1,4}$/, ""));
  if (SECRET_WORD.test(last) || (last === "KEY" && KEY_KIND.test(before))) return "certain";
  if (words.some((word) => OPEN_WORD.test(word))) return undefined;
  return words.some((word) => SECRET_WORD.test(word) || AMBIGUOUS_WORD.test(word)) ? "possible" : undefined;
}

const SWITCH = /^(?:true|false|yes|no|on|off|none|null|nil|undefined|\d)$/i;
const PATH = /^(?:~|\.{1,2}|\/[a-z]+|\/Users)\/[\w./@ -]*$/;
const PLACEHOLDERS = [
  /^(?:<.*>|\[[^"]*\]|\{[^"]*\}|\*+|\.+|…|x{3,})$/i,
  /^(?:(?:your|insert|enter|replace)[-_ ][a-z_ -]*|[a-z_ -]*[-_ ]here)$/i,
  /^(?:my|some)(?:[-_ ](?:api|access|secret|password|token|key|value))+$/i,
];

/** Whether a value says something about a secret without being one. */
export function isStandIn(value: string): boolean {
  return value === "" || [SWITCH, PATH, ...PLACEHOLDERS].some((pattern) => pattern.test(value));
}

/** Whether a token is one that documentation or a test made up. */
export function isMadeUp(token: string): boolean {
  return /example|x{6}|0{8}|abcdefg|1234567|(?:\.\.\.|…)$/i.test(token) || new Set(token.slice(-24)).size < 7;
}

/** Whether a value looks drawn at random. Names and words switch between letters and digits far less often. */
export function looksRandom(value: string): boolean {
  if (value.length < 16 || !/^[\w+/=.~:-]+$/.test(value) || value.includes("://") || isMadeUp(value)) return false;
  const switches = value.match(/[A-Za-z]\d|\d[A-Za-z]/g)?.length ?? 0;
  const caseSwitches = value.match(/[a-z][A-Z]/g)?.length ?? 0;
  return switches + caseSwitches >= value.length / 6 && (switches >= 2 || caseSwitches >= value.length / 4);
}

/** Runs of letters that English words hardly have. */
const UNSPOKEN = /[^aeiouy]{4}|q[^ul]|[^aeiouy][jxz]|[jx][^aeiouyptc]/i;

/** How much of a value is words that could be spoken, as the parts of a name in code are. From 0 to 1. */
export function shareOfWords(value: string): number {
  const isSpoken = (word: string) => /[aeiouy]/i.test(word) && !UNSPOKEN.test(word);
  const words = value.match(/[A-Z]?[a-z]{3,}|[A-Z][a-z]{2}|(?<![A-Za-z\d])[A-Z]{3,}(?![A-Za-z\d])/g) ?? [];
  return words.filter(isSpoken).join("").length / value.length;
}

/** For a value that is labelled as a secret. It takes in the random ones that, by chance, have few digits. */
export function looksScrambled(value: string): boolean {
  if (looksRandom(value)) return true;
  const isMixed = /[a-z]/.test(value) && /[A-Z]|\d[a-z]/.test(value);
  return isMixed && shareOfWords(value) < 0.5 && !isMadeUp(value) && !isStandIn(value) && !value.includes("://");
}

/** A looser test than `looksRandom`, for the value of a variable whose name may be a secret's. */
export function looksChosen(value: string): boolean {
  const switches = value.match(/[A-Za-z]\d[A-Za-z]/g)?.length ?? 0;
  return (
    looksRandom(value) || (/^[^\s/{]{8,}$/.test(value) && switches > 0 && /[A-Z]/.test(value) && /[a-z]/.test(value))
  );
}

/** Whether a secret can be replaced wherever it occurs, because ordinary text wouldn't hold it by chance. */
export function isDistinctive(value: string): boolean {
  if (/^[A-Za-z][a-z]*(?:[-_. ][a-z]+)*$/.test(value) || /^[A-Z_]+$/.test(value)) return value.length >= 20;
  return value.length >= (/^\d+$/.test(value) ? 16 : 8);
}
