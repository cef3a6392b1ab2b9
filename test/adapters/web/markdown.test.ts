import { expect, it } from "vitest";
import { markdownOf } from "../../../src/adapters/web/markdown.js";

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
