// What ordinary programs need of macOS besides files and sockets. It follows what Codex and sandbox-runtime are known to
// work with, and has itself never been run on a Mac.

const each = (filter: string, values: readonly string[]) => values.map((value) => `(${filter} "${value}")`).join(" ");
const services = (names: readonly string[]) =>
  `(allow mach-lookup ${each(
    "global-name",
    names.map((name) => `com.apple.${name}`),
  )})`;

/** Not `kern.procargs2`, which gives the environment of any process. */
const KERNEL_FACTS = [
  ...["argmax", "bootargs", "boottime", "hostname", "maxfiles", "maxfilesperproc", "maxproc", "ngroups"],
  ...["secure_kernel", "tcsm_available", "tcsm_enable", "usrstack64", "version", "willshutdown"],
].map((name) => `kern.${name}`);
const OTHER_FACTS = ["security.mac.lockdown_mode_state", "sysctl.proc_cputype", "sysctl.proc_translated", "vm.loadavg"];
const FACT_FAMILIES = ["hw.", "machdep.", "kern.os", "kern.proc.", "net.routetable."];

const DEVICES = '(regex #"^/dev/(null|zero|u?random|tty|ptmx|ttys[0-9]+|fd/[0-9]+|dtracehelper)$")';

/** Everything else is denied: writing preferences, mounting, Apple events, opening apps and starting launchd jobs. */
export const BASE_CLAUSES = [
  "(version 1)",
  "(deny default)",
  "(allow process-exec process-fork)",
  "(allow signal (target same-sandbox))",
  "(allow process-info* (target same-sandbox))",
  "(allow mach-priv-task-port (target same-sandbox))",
  `(allow sysctl-read ${each("sysctl-name", [...KERNEL_FACTS, ...OTHER_FACTS])})`,
  `(allow sysctl-read ${each("sysctl-name-prefix", FACT_FAMILIES)})`,
  // Java and V8 ask about the processor through these.
  `(allow sysctl-write ${each("sysctl-name", ["kern.grade_cputype", "kern.tcsm_enable"])})`,
  "(allow user-preference-read)",
  "(allow ipc-posix-sem ipc-posix-shm)",
  "(allow iokit-get-properties)",
  `(allow iokit-open ${each("iokit-registry-entry-class", ["RootDomainUserClient", "IOSurfaceRootUserClient"])})`,
  "(allow system-socket (socket-domain AF_UNIX))",
  "(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))",
  services(["system.opendirectoryd.libinfo", "system.opendirectoryd.membership", "bsd.dirhelper"]),
  services(["logd", "system.logger", "system.notification_center", "PowerManagement.control"]),
  services(["fonts", "FontObjectsServer"]),
  "(allow pseudo-tty)",
  "(allow file-read*)",
  `(allow file-write* file-ioctl ${DEVICES})`,
];

/** What a rule that hides the root would take from every program. The loader lists the root as it starts. */
export const DEVICE_CLAUSES = [
  `(allow file-read* file-write* ${DEVICES})`,
  `(allow file-read* ${each("literal", ["/", "/dev/fd", "/dev/stdin", "/dev/stdout", "/dev/stderr"])})`,
  '(allow file-read-metadata (literal "/dev"))',
];

/** Programs that use the system's TLS have it check certificates. */
export const TLS_CLAUSE = services(["SecurityServer", "securityd.xpc", "trustd.agent", "ocspd"]);

export const NAME_LOOKUP_CLAUSES = [
  services(["networkd", "SystemConfiguration.DNSConfiguration", "SystemConfiguration.configd"]),
  '(allow network-outbound (literal "/private/var/run/mDNSResponder"))',
];
