import { expect, it } from "vitest";
import { parseHtml, TimeSlices } from "../../../src/adapters/web/html.js";
import { convertInPieces, markdownOf } from "../../../src/adapters/web/markdown.js";
import { createConverter } from "../../../src/adapters/web/markdown-converter.js";

const convert = (html, signal = new AbortController().signal) => markdownOf(html, "https://example.com/docs/a", signal);

it.each([
  ["drops scripts and styles", "<style>p{}</style><p>a<script>b()</script><svg><text>c</text></svg>", "a"],
  ["uses the title where there is no heading", "<title>T</title><p>a", "# T\n\na"],
  ["leaves identifiers unescaped", "<p>snake_case[0] &lt; 2*n", "snake_case[0] < 2*n"],
  ["makes links absolute", '<a href="../b?x=1&amp;y=2">b</a>', "[b](https://example.com/b?x=1&y=2)"],
  ["honours a base", '<base href="/v2/"><a href="b">b</a>', "[b](https://example.com/v2/b)"],
  ["drops targets that lead nowhere", '<a href="javascript:x()">a</a> <img alt="b" src="data:,0000">', "a b"],
  [
    "keeps code as it is",
    '<pre class="language-py">if a:<br>  <b>b</b>("```")</pre>',
    '````py\nif a:\n  b("```")\n````',
  ],
  [
    "reads a table without end tags",
    "<table><tr><th>a<th>b<tr><td><p>1<p>2<td>x|y<tr><td><td>z</table>",
    "| a | b |\n| --- | --- |\n| 1 2 | x\\|y |\n|  | z |",
  ],
  ["unwraps a layout table", "<table><tr><td><h2>A</h2><td><pre>b\n c</pre></table>", "## A\n\n```\nb\n c\n```"],
  ["takes an empty page", "", ""],
])("%s", async (_case, html, markdown) => {
  expect(await convert(html)).toBe(markdown);
});

const SECTION = "<div><h2>A</h2>b <i>c</i><!-- d --><ol><li>e<li>f</ol></div>";

it("loses and splits nothing where a long page is cut into pieces", async () => {
  const line = "word <b>bold</b> ".repeat(600);
  const sections = Array(1000).fill(await convert(SECTION));
  expect(await convert(`x<main>y<div>${SECTION.repeat(1000)}</div>${line}</main>z`)).toBe(
    ["x", "y", ...sections, "word **bold** ".repeat(600).trim(), "z"].join("\n\n"),
  );
});

it("doesn't hold the event loop for a large page, so it can be stopped", async () => {
  const stop = new AbortController();
  setImmediate(() => stop.abort(new Error("stopped")));
  await expect(convert(SECTION.repeat(80_000), stop.signal)).rejects.toThrow("stopped");
});

const NUMBERS = Array.from({ length: 1500 }, (_, index) => index + 1);
const each = (write, separator = "") => NUMBERS.map(write).join(separator);

it.each([
  [
    "table",
    `<table><tr><th>a<th>b${each((n) => `<tr><td>${n}<td>x`)}<tbody>${each((n) => `<tr><td>${n}<td>y`)}</table>`,
    `| a | b |\n| --- | --- |\n${each((n) => `| ${n} | x |\n`)}${each((n) => `| ${n} | y |`, "\n")}`,
  ],
  [
    "layout table",
    `<table><tr><td><h2>A</h2>${each((n) => `<tr><td>${n}`)}</table>`,
    `## A\n\n${each(String, "\n\n")}`,
  ],
  ["numbered list", `<ol start=3>${each((n) => `<li>${n}`)}</ol>`, each((n) => `${n + 2}.  ${n}`, "\n")],
  [
    "nested list",
    `<ul><li>a<ul>${each((n) => `<li>${n}`)}</ul><li>z</ul>`,
    `-   a\n    \n${each((n) => `    -   ${n}\n`)}    \n-   z`,
  ],
  ["quotation", `<blockquote>${each((n) => `<p>${n}`)}</blockquote>`, each((n) => `> ${n}`, "\n> \n")],
  ["code block", `<pre>${each((n) => `<i>${n}</i>  ;\n`)}</pre>`, `\`\`\`\n${each((n) => `${n}  ;\n`)}\`\`\``],
])("keeps the form of a %s that is cut into pieces", async (_case, html, markdown) => {
  expect(await convert(html)).toBe(markdown);
});

it("can be stopped in the middle of one huge table", async () => {
  const document = parseHtml(`<table>${"<tr><td>a<td>b".repeat(20_000)}</table>`);
  const stop = new AbortController();
  setImmediate(() => stop.abort(new Error("stopped")));
  const slices = new TimeSlices(stop.signal, Infinity);
  await expect(convertInPieces(document.body, createConverter("https://example.com"), slices)).rejects.toThrow(
    "stopped",
  );
  // Rows that are still HTML show that it stopped part of the way through.
  expect(document.querySelector("td")?.nodeName).toBe("TD");
});

it("gives up on a page that takes too long, and names another way", async () => {
  const converting = markdownOf(SECTION.repeat(80_000), "https://example.com", new AbortController().signal, 0);
  await expect(converting).rejects.toThrow("Download the page with a command");
});
