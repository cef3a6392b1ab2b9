import { execFileSync } from "node:child_process";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { imageBlock } from "../../../src/domain/files/image.js";
import { LineWindow } from "../../../src/domain/files/line-window.js";
import { png, runCalls } from "../../support/agent.js";
import { scratchFolder } from "../../support/scratch.js";

const resultOf = async (name, input, options) => (await runCalls([[name, input]], options)).results[0];
const readOf = (content, input = {}) =>
  resultOf("read_file", { path: "shot.png", ...input }, { files: { "shot.png": content } });
const NOISE = Buffer.from(Array.from({ length: 65_536 }, (_, index) => (index * 7919) % 256));
const JPEG = Buffer.from("ffd8ffe000040000ffc0000b080010002001011100", "hex");

describe("read_file", () => {
  it("numbers lines, and says how to get the rest", async () => {
    const { output } = await readOf("a\nb\nc\nd\n", { offset: 2, max_lines: 2 });
    expect(output).toBe("2|b\n3|c\n[lines 2-3 of 4; go on with offset 4]");
  });

  it("describes a binary file in place of flooding the context, as a command's output is too", async () => {
    expect((await readOf(NOISE)).output).toBe("shot.png is a binary file of 64 KB.");
    const { output } = await resultOf("run_command", { command: "cat d.txt" }, { files: { "d.txt": NOISE } });
    expect([output.length < 500, output]).toEqual([true, expect.stringMatching(/binary/i)]);
  });

  it("takes an image's type from its bytes, not its name", async () => {
    expect(await readOf("404")).toMatchObject({ output: "1|404" });
    expect((await readOf(JPEG)).images).toEqual([
      { kind: "image", mediaType: "image/jpeg", data: JPEG.toString("base64") },
    ]);
    expect(await readOf(png(1, 1).subarray(0, 18))).toMatchObject({
      isError: true,
      output: expect.stringContaining("damaged"),
    });
  });

  it("reads the size of each image format", () => {
    const riff = (variant, hex) =>
      Buffer.concat([Buffer.from(`RIFF\0\0\0\0WEBPVP8${variant}\0\0\0\0`), Buffer.from(hex, "hex")]);
    const wide = [
      Buffer.from("GIF89a\x28\x23\x02\0", "latin1"),
      riff(" ", "0000009d012a28230200"),
      riff("L", "2f27630000"),
      riff("X", "00000000272300010000"),
    ];
    expect(wide.map((image) => imageBlock(image).error)).toEqual(wide.map(() => expect.stringContaining("9000×2")));
  });

  it("doesn't hang on a pipe or a device", async () => {
    const folder = scratchFolder();
    execFileSync("mkfifo", [join(folder, "pipe")]);
    const { results } = await runCalls(
      ["pipe", "/dev/zero"].map((path) => ["read_file", { path }]),
      { folder },
    );
    expect(results.map(({ isError }) => isError)).toEqual([true, true]);
  });

  it("bounds one huge line, in a read and in a search", async () => {
    const calls = [
      ["read_file", { path: "big" }],
      ["search_files", { content_pattern: "x" }],
    ];
    const { results } = await runCalls(calls, { files: { big: "x".repeat(20_000_000) } });
    expect(results.map(({ output }) => output.length < 3000)).toEqual([true, true]);
    expect(results[0].output).toContain("[cut: 20000000 characters in all]");
  });

  it("gives the same lines however the text is split into chunks", () => {
    const holds = (pieces, firstLine, maxLines) => {
      const through = (chunks) => {
        const window = new LineWindow({ firstLine, maxLines, maxChars: 40 }, (line) => line);
        for (const chunk of chunks) window.push(chunk);
        return window.finish();
      };
      expect(through(pieces)).toBe(through([pieces.join("")]));
    };
    const small = fc.integer({ min: 1, max: 5 });
    fc.assert(fc.property(fc.array(fc.constantFrom("ab", "\n", "\r", "", "c\nd")), small, small, holds), { seed: 4 });
  });
});

describe("search_files and list_directory", () => {
  const files = { ".gitignore": "out/\n", "src/a.ts": "use --files\n", "src/b.md": "plain\n", "out/c.ts": "--files\n" };

  it("take a pattern as a pattern, and honour .gitignore", async () => {
    expect((await resultOf("search_files", { content_pattern: "--files" }, { files })).output).toBe(
      "src/a.ts:1:use --files",
    );
    expect((await resultOf("search_files", { file_pattern: "*.ts" }, { files })).output).toBe("src/a.ts");
  });

  it("keep no matches, a capped search and a failed one apart", async () => {
    const inputs = [{ content_pattern: "absent" }, { content_pattern: ".", max_results: 1 }, { content_pattern: "(" }];
    const { results } = await runCalls(
      inputs.map((input) => ["search_files", input]),
      { files },
    );
    expect(results.map(({ output }) => output)).toEqual([
      "No matches.",
      expect.stringContaining("[stopped at 1"),
      expect.stringContaining("failed"),
    ]);
  });

  it("don't pass off a glob that lets no file through as a text that is nowhere", async () => {
    const globs = ["*.ts,*.md", "out/*.ts", "*.md"];
    const calls = globs.map((file_pattern) => ["search_files", { content_pattern: "files", file_pattern }]);
    const { results } = await runCalls([...calls, ["search_files", { file_pattern: "*.ts", path: "out" }]], { files });
    expect(results.map(({ output }) => output)).toEqual([
      expect.stringMatching(/^No file matches/),
      expect.stringContaining("ignored folder"),
      "No matches.",
      "out/c.ts",
    ]);
  });

  it("mark folders", async () => {
    expect((await resultOf("list_directory", {}, { files })).output).toBe(".gitignore\nout/\nsrc/");
  });
});
