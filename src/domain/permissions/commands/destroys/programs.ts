import { nameOf } from "../../../paths.js";
import { type Arguments, allOptions, byProgram, findOption, names } from "../arguments.js";
import { copies, rsync } from "./copies.js";
import { foundBy } from "./find.js";
import { git } from "./git.js";
import { database, interpreter, lineEditor, sed } from "./scripts.js";
import { type Context, file, inFolder, output, type Rule, type Target, tree } from "./target.js";

interface Syntax {
  /** The options that take a value. */
  readonly valued?: string;
  /** The options with which nothing is lost. */
  readonly unless?: string;
  /** The options with which it goes into folders. */
  readonly recursive?: string;
}

function destroysOperands(
  as: (path: string) => Target,
  { valued = "", unless = "", recursive = "" }: Syntax = {},
): Rule {
  return (args) => {
    const parsed = allOptions(args, names(valued));
    return findOption(parsed, unless) ? [] : parsed.operands.map(findOption(parsed, recursive) ? tree : as);
  };
}

function valuesOf({ options }: Arguments, wanted: string): string[] {
  return options.flatMap(({ name, value }) => (value && names(wanted).includes(name) ? [value] : []));
}

function writesTo(options: string): Rule {
  return (args) => valuesOf(allOptions(args, names(options)), options).map(output);
}

/** Such a program replaces its input with its output, unless it is told to keep it. */
function compressor(suffix: string, { unpacks = false, keeps = false } = {}): Rule {
  return (args) => {
    const parsed = allOptions(args, names("-S -T -o --suffix --threads"));
    if (findOption(parsed, "-c -t -l --stdout --to-stdout --test --list")) return [];
    const isUnpacking = unpacks || findOption(parsed, "-d --decompress --uncompress");
    const isKept = keeps ? !findOption(parsed, "--rm") : findOption(parsed, "-k --keep");
    const inputs = isKept ? [] : parsed.operands.map(findOption(parsed, "-r --recursive") ? tree : file);
    const results = parsed.operands.map((path) => (isUnpacking ? path.replace(/\.\w+$/, "") : path + suffix));
    const overwritten = findOption(parsed, "-f --force") ? results : [];
    return [...inputs, ...[...overwritten, ...valuesOf(parsed, "-o")].map(output)];
  };
}

const tar: Rule = ([first = "", ...rest]) => {
  const args = [first.startsWith("-") ? first : `-${first}`, ...rest];
  const parsed = allOptions(args, names("-f -C -T -X -I --file --directory --exclude --strip-components"));
  const folder = findOption(parsed, "-C --directory")?.value ?? ".";
  if (findOption(parsed, "-x --extract --get")) {
    return findOption(parsed, "-O -k --to-stdout --keep-old-files --skip-old-files")
      ? []
      : inFolder(folder, parsed.operands.map(tree));
  }
  const archives = findOption(parsed, "-c --create --delete") ? valuesOf(parsed, "-f --file") : [];
  const removed = findOption(parsed, "--remove-files") ? parsed.operands : [];
  return [...archives.map(output), ...inFolder(folder, removed.map(tree))];
};

const unzip: Rule = (args) => {
  const parsed = allOptions(args, names("-d -P -x"));
  if (findOption(parsed, "-l -t -p -c -v -n -Z")) return [];
  return inFolder(findOption(parsed, "-d")?.value ?? ".", parsed.operands.slice(1).map(file));
};

const curl: Rule = (args) => {
  const parsed = allOptions(args, names("-o -D -c -H -d -X -u -A -F -w --output --output-dir --dump-header"));
  const remoteNames = findOption(parsed, "-O --remote-name --remote-name-all") ? parsed.operands : [];
  const paths = [...valuesOf(parsed, "-o -D -c --output --dump-header"), ...remoteNames.map(nameInUrl)];
  return inFolder(findOption(parsed, "--output-dir")?.value ?? ".", paths.filter(Boolean).map(output));
};

function nameInUrl(url: string): string {
  return nameOf(url.replace(/[?#].*/s, ""));
}

const OUTPUT_OPTIONS = names("-o -out --out --output --outfile --out-file --output-file");

/** For a program that the table doesn't know, where a cluster of letters could mean anything. */
const namedOutput: Rule = (args) =>
  args.flatMap((word, at) => {
    const [name = "", value = args[at + 1]] = word.split(/=(.*)/s);
    return OUTPUT_OPTIONS.includes(name) && value ? [output(value)] : [];
  });

const PROGRAMS = byProgram<Rule>({
  rm: destroysOperands(file, { recursive: "-r -R --recursive" }),
  "rimraf del-cli trash trash-put": destroysOperands(tree),
  unlink: destroysOperands(file),
  shred: destroysOperands(file, { valued: "-n -s --iterations --size --random-source" }),
  truncate: destroysOperands(file, { valued: "-s -r --size --reference" }),
  "tee sponge": destroysOperands(output, { unless: "-a --append" }),
  dd: (args) => args.filter((word) => word.startsWith("of=")).map((word) => file(word.slice("of=".length))),
  cp: copies("cp"),
  mv: copies("mv"),
  ln: copies("ln"),
  install: copies("install"),
  rsync,
  "sed gsed": sed,
  "perl ruby": lineEditor,
  find: (args) => (args.includes("-delete") ? foundBy(args) : []),
  "gzip pigz": compressor(".gz"),
  "bzip2 pbzip2": compressor(".bz2"),
  xz: compressor(".xz"),
  lzma: compressor(".lzma"),
  compress: compressor(".Z"),
  zstd: compressor(".zst", { keeps: true }),
  lz4: compressor(".lz4", { keeps: true }),
  "gunzip unpigz bunzip2 unxz unlzma uncompress": compressor("", { unpacks: true }),
  "unzstd unlz4": compressor("", { unpacks: true, keeps: true }),
  "tar gtar bsdtar": tar,
  unzip,
  curl,
  wget: writesTo("-O -o --output-document --output-file"),
  sort: writesTo("-o --output"),
  "sqlite3 duckdb": database,
  git: (args, context) => [
    ...git(args, context),
    ...namedOutput(
      args.filter((word) => word !== "-o"),
      context,
    ),
  ],
  "python pypy": (args, context) => [...interpreter("-c")(args, context), ...namedOutput(args, context)],
  "node bun tsx": (args, context) => [
    ...interpreter("-e -p --eval --print")(args, context),
    ...namedOutput(args, context),
  ],
  php: interpreter("-r"),
  Rscript: interpreter("-e"),
  // With these, `-o` names no file.
  "grep egrep fgrep rg ls ps df ssh set test [ echo printf xargs strings od mount": () => [],
});

/** What a program deletes or overwrites, going by its arguments. */
export function targetsOf(program: string, args: readonly string[], context: Context): readonly Target[] {
  return (PROGRAMS.get(program) ?? namedOutput)(args, context);
}
