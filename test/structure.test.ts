import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { describe, expect, it } from "vitest";

const SRC = join(import.meta.dirname, "../src");
const FRONT_DOORS = ["acp", "cli-text", "tui", "wire"];

const sources = new Map(
  readdirSync(SRC, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".ts"))
    .map((path) => [path, readFileSync(join(SRC, path), "utf8")]),
);

/** Every `[importer, imported]` pair of our own files. Imports of types and dynamic imports count too. */
const imports = [...sources].flatMap(([path, text]) =>
  [...text.matchAll(/(?:from |import\()"(\.[^"]+)\.js"/g)].map(([, target]) => [
    path,
    posix.join(posix.dirname(path), `${target}.ts`),
  ]),
);

/** One circle of the graph, as the names along it, or none. */
function circleIn(edges) {
  const cleared = new Set();
  function visit(node, trail) {
    if (trail.includes(node)) return [...trail.slice(trail.indexOf(node)), node];
    if (cleared.has(node)) return undefined;
    for (const [from, to] of edges) {
      const circle = from === node && visit(to, [...trail, node]);
      if (circle) return circle;
    }
    cleared.add(node);
  }
  return edges.map(([from]) => visit(from, [])).find(Boolean);
}

function betweenFolders(layer) {
  return imports
    .filter((pair) => pair.every((path) => path.startsWith(`${layer}/`)))
    .map((pair) => pair.map((path) => (layer === "domain" ? posix.dirname(path) : path.split("/")[1])))
    .filter(([from, to]) => from !== to);
}

function filesMatching(pattern, folder = "") {
  return [...sources].filter(([path, text]) => path.startsWith(folder) && pattern.test(text)).map(([path]) => path);
}

describe("the source", () => {
  it("is read by a search that finds circles", () => {
    expect(imports).toContainEqual(["app/main.ts", "app/run.ts"]);
    expect(circleIn([...imports, ["app/run.ts", "app/main.ts"]])).toContain("app/main.ts");
  });

  it("has no circle of files", () => {
    expect(circleIn(imports)).toBeUndefined();
  });

  it("has no circle of domain folders", () => {
    expect(circleIn(betweenFolders("domain"))).toBeUndefined();
  });

  it("has adapters that share only the base, and front doors that share the REPL", () => {
    const isAllowed = ([from, to]) => to === "base" || (to === "repl" && FRONT_DOORS.includes(from));
    expect(betweenFolders("adapters").filter((pair) => !isAllowed(pair))).toEqual([]);
  });

  it("has no module-level state in the domain", () => {
    const state = /^(export )?(let |const \w+(: [^=]+)? = new (Weak)?(Map|Set)(<.*>)?\(\))/m;
    expect(filesMatching(state, "domain/")).toEqual([]);
  });

  it("asks a container for things only in boot and the entry points", () => {
    const users = filesMatching(/container\??\.(get|bind|rebind)\(|resolveNeeds\(/);
    const isEntry = (path) => /^app\/(boot\/|library\/|container\/create-|runners\/registry|run\.ts)/.test(path);
    expect(users.filter((path) => !isEntry(path))).toEqual([]);
  });
});
