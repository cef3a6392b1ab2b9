// What programs need of the system. Servers are installed in `/usr/src`, `/usr/local`, `/opt` and `/var`, and keep their
// secrets in `/etc`, so none of those is listed whole.

const inside = (folder: string, names: readonly string[]) => names.map((name) => `${folder}/${name}`);

const PROGRAM_FOLDERS = ["bin", "sbin", "lib", "lib32", "lib64", "libx32", "libexec", "include", "share"];

const SETTINGS = {
  loader: ["alternatives", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "ld-musl-x86_64.path", "ld-musl-aarch64.path"],
  users: ["passwd", "group", "nsswitch.conf", "shells"],
  names: ["hosts", "host.conf", "resolv.conf", "gai.conf", "services", "protocols"],
  system: ["os-release", "debian_version", "alpine-release", "redhat-release", "lsb-release"],
  text: ["localtime", "timezone", "locale.alias", "terminfo", "fonts", "mime.types", "magic", "inputrc"],
  certificates: ["ssl/certs", "ssl/cert.pem", "ca-certificates", "pki/ca-trust", "pki/tls/certs", "pki/tls/cert.pem"],
  tls: ["ssl/openssl.cnf", "pki/tls/openssl.cnf", "crypto-policies"],
  maven: ["maven/m2.conf", "maven/logging"],
};

/** Entries of `/etc` that a distribution moves out of a language's own folder. Most have a version in their names. */
export const LANGUAGE_SETTINGS = /^(java|python|perl|php|R)(-?[\d.]+(-openjdk)?)?$/;

const ON_LINUX = [
  // Runtimes size their threads and heaps by these.
  ...inside("/sys", ["devices/system/cpu", "devices/system/node", "fs/cgroup", "kernel/mm/transparent_hugepage"]),
  ...["/nix/store", "/gnu/store"],
];

const ON_MACOS = [
  // Not `/System` whole, since `/System/Volumes/Data` holds the users' files.
  ...inside("/System", ["Library", "Cryptexes", "Volumes/Preboot/Cryptexes"]),
  ...inside("/Library", ["Apple", "Developer/CommandLineTools", "Frameworks", "Java"]),
  ...inside("/var", ["db/timezone", "db/xcode_select_link", "select"]),
  "/Applications/Xcode.app",
];

/** They need not exist, and may be links. */
export function systemPaths(platform: string): string[] {
  return [
    ...["", "/usr", "/usr/local"].flatMap((prefix) => inside(prefix, PROGRAM_FOLDERS)).filter(isSystems),
    ...inside("/etc", Object.values(SETTINGS).flat()),
    ...inside("/usr/local/ssl", ["certs", "cert.pem", "openssl.cnf"]),
    ...(platform === "darwin" ? ON_MACOS : ON_LINUX),
  ];
}

/** At the root, these two names are more often an administrator's own. */
function isSystems(path: string): boolean {
  return path !== "/share" && path !== "/include";
}
