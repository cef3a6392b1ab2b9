// The bundles hold other people's code, whose licences ask that their notices go with it.
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";

const LICENCE_FILE = /^(licen[cs]e|copying|notice)/i;
const PACKAGE_FOLDER = /^(?:.*\/)?node_modules\/(?:@[^/]+\/)?[^/]+/;
const RULE = `\n\n${"=".repeat(80)}\n\n`;

/** The notices of every package that some of esbuild's metafiles name as an input. */
export async function noticesFor(metafiles, bundles) {
  const inputs = metafiles.flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(inputs.flatMap((path) => PACKAGE_FOLDER.exec(path) ?? []));
  const notices = new Set(await Promise.all([...folders].map(noticeOf)));
  const heading = `The files in ${bundles} contain code from these packages.`;
  return `${[heading, ...[...notices].sort()].join(RULE)}\n`;
}

async function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
  const files = (await readdir(folder)).filter((file) => LICENCE_FILE.test(file));
  if (files.length === 0 && !license) throw new Error(`${name} states no licence, so it can't be bundled`);
  const texts = await Promise.all(files.map(async (file) => (await readFile(join(folder, file), "utf8")).trim()));
  const credit = `The package ships no licence file. Its author: ${author?.name ?? author ?? "not stated"}.`;
  return [`${name} ${version}${license ? ` (${license})` : ""}`, ...(texts.length > 0 ? texts : [credit])].join("\n\n");
}
