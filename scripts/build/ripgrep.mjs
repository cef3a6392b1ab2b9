// @vscode/ripgrep is an ES module, which would bring in Node's whole loader for them. So its few lines are bundled,
// and look for the program from where the package is installed.
import { readFile } from "node:fs/promises";

const FROM_ITSELF = "createRequire(import.meta.url)";
const FROM_PACKAGE = `createRequire(${FROM_ITSELF}.resolve("@vscode/ripgrep"))`;

export const ripgrepPlugin = {
  name: "ripgrep",
  setup(bundler) {
    bundler.onLoad({ filter: /node_modules\/@vscode\/ripgrep\// }, async ({ path }) => {
      const source = await readFile(path, "utf8");
      if (!source.includes(FROM_ITSELF)) throw new Error(`${path} no longer holds ${FROM_ITSELF}`);
      return { contents: source.replace(FROM_ITSELF, FROM_PACKAGE) };
    });
  },
};
