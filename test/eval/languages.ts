import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Check, Language } from "./tasks/task.js";

interface Toolchain {
  /** Succeeds if the language is installed. */
  probe: string[];
  /** In every project, unless the task has its own. */
  commonFiles: Record<string, string>;
  /** The command that runs a check's program, in which `same(got, want)` is defined, and then prints `proof`. */
  checkCommand(check: Check, proof: string, project: string): string[];
}

export const LANGUAGES: Record<Language, Toolchain> = {
  javascript: {
    probe: [process.execPath, "--version"],
    commonFiles: {
      "package.json": '{\n  "name": "app",\n  "type": "module",\n  "scripts": { "test": "node --test" }\n}\n',
    },
    checkCommand({ program }, proof) {
      const source = `import assert from "node:assert/strict";
        const same = assert.deepEqual;
        ${program}
        console.log("${proof}");`;
      return [process.execPath, "--input-type=module", "-e", source];
    },
  },
  python: {
    probe: ["python3", "--version"],
    commonFiles: { ".gitignore": "__pycache__/\n" },
    checkCommand({ program }, proof) {
      const source = ["def same(got, want):", "    assert got == want, (got, want)", program, `print("${proof}")`];
      // Bytecode that the agent left could be older than an edit made within the same second.
      return ["python3", "-B", "-X", "pycache_prefix=/dev/null", "-c", source.join("\n")];
    },
  },
  go: {
    probe: ["go", "version"],
    commonFiles: { "go.mod": "module example.com/app\n\ngo 1.18\n" },
    checkCommand({ program, imports = [] }, proof, project) {
      const source = `package main
        ${["fmt", ...imports].map((path) => `import "${path}"`).join("\n")}
        func same(got, want interface{}) {
          if a, b := fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want); a != b { panic("got " + a + ", want " + b) }
        }
        func main() {
          ${program}
          fmt.Println("${proof}")
        }`;
      const folder = mkdtempSync(join(project, "check"));
      writeFileSync(join(folder, "main.go"), source);
      return ["go", "run", "-buildvcs=false", folder];
    },
  },
};
