import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fail, messageOf, ok } from "../../../domain/result.js";
import type { Result } from "../../../ports/result.js";
import { PRIVATE_FILE } from "../../base/files/private-files.js";

/** Lets the user rewrite the text in their own editor, which takes over the terminal meanwhile. */
export async function editExternally(text: string, env: NodeJS.ProcessEnv): Promise<Result<string>> {
  const editor = env.VISUAL || env.EDITOR || "vi";
  let folder: string | undefined;
  try {
    folder = await mkdtemp(join(tmpdir(), "indusagi-prompt-"));
    const path = join(folder, "prompt.md");
    await writeFile(path, text, { mode: PRIVATE_FILE });
    // The variable may hold arguments, as in `code --wait`, so a shell reads it, as it does for git.
    const child = spawn("/bin/sh", ["-c", `${editor} "$1"`, "sh", path], { env, stdio: "inherit" });
    const [code] = await once(child, "exit");
    if (code !== 0) return fail(`${editor} failed, so the text is unchanged. $EDITOR chooses the editor.`);
    return ok((await readFile(path, "utf8")).trimEnd());
  } catch (thrown) {
    return fail(`Could not open ${editor}: ${messageOf(thrown)}`);
  } finally {
    if (folder) await rm(folder, { recursive: true, force: true });
  }
}
