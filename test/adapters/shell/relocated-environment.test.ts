import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { relocatedEnvironment } from "../../../src/adapters/shell/relocated-environment.js";
import { scratchFolder } from "../../support/scratch.js";

const FILES = { ".venv/bin/python": "", "src/calc.py": "", "flat/__init__.py": "" };
const projectAndCopy = () => ({ from: scratchFolder({ ...FILES, "toolchain/cc": "" }), to: scratchFolder(FILES) });

it("no variable leads back to what the copy has, even through a link to the project", () => {
  const { from, to } = projectAndCopy();
  const link = join(scratchFolder(), "link");
  symlinkSync(from, link);
  const kept = { HOME: from, URL: "http://127.0.0.1:1/a", EMPTY: "" };
  const env = { ...kept, VIRTUAL_ENV: `${from}/.venv`, PATH: `${link}/.venv/bin:${from}/toolchain:/bin` };
  expect(relocatedEnvironment(env, { from, to })).toEqual({
    ...kept,
    VIRTUAL_ENV: `${to}/.venv`,
    PATH: `${to}/.venv/bin:${from}/toolchain:/bin`,
  });
});

it.each(["VIRTUAL_ENV", "CONDA_PREFIX"])("editable installs in an outside %s don't import the user's files", (name) => {
  const { from, to } = projectAndCopy();
  const environment = scratchFolder({
    "lib/python3.12/site-packages/__editable___flat_finder.py": `MAPPING: dict[str, str] = {'flat': '${from}/flat'}\n`,
    "lib/python3.12/site-packages/calc.pth": `import os\n/elsewhere\n${from}/src\n`,
  });
  expect(relocatedEnvironment({ [name]: environment }, { from, to }).PYTHONPATH).toBe(`${to}:${to}/src`);
});
