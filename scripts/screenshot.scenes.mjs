// A small project with a bug, and what a scripted model does in it. The tools, tests and team are real.

export const PROJECT = {
  "package.json": '{ "name": "shop", "type": "module" }\n',
  "src/cart.js": `export function total(items) {
  let sum = 0;
  for (const item of items) {
    sum += item.price;
  }
  return sum;
}
`,
  "test/cart.test.js": `import assert from "node:assert/strict";
import test from "node:test";
import { total } from "../src/cart.js";

test("total counts quantities", () => {
  assert.equal(total([{ price: 2, qty: 3 }]), 6);
});
`,
};

const call = (name, input) => ({ name, input });
const run = (command) => call("run_command", { command });
const write = (path, content) => call("write_file", { path, content });
const used = (thousands) => ({ inputTokens: 400, outputTokens: 250, cacheReadTokens: thousands * 1000 });
const plan = (done) => {
  const titles = ["reproduce", "fix the total", "run the tests", "changelog"];
  const status = (index) => (index < done ? "completed" : index === done ? "in_progress" : "pending");
  return call("update_task_list", { items: titles.map((title, index) => ({ title, status: status(index) })) });
};
/** A reply that is still on its way when the picture is taken. */
const UNFINISHED = { delayMs: 120_000, text: "Done." };

const fix = {
  replies: [
    { calls: [plan(0), run("node --test")], usage: used(9) },
    {
      text: "`total()` adds each price **once** and ignores the quantity.",
      calls: [call("edit_file", { path: "src/cart.js", old_text: "item.price;", new_text: "item.price * item.qty;" })],
      usage: used(14),
      delayMs: 3000,
    },
    { calls: [run("node --test"), plan(3)], usage: used(23) },
    UNFINISHED,
  ],
};

const task = (title, target_file, description, depends_on) => ({ title, target_file, description, depends_on });
const PRICING = "export function discounted(sum, off) {\n  return sum - off;\n}\n";
const PRICING_TEST = `import assert from "node:assert/strict";
import test from "node:test";
import { discounted } from "../src/price.js";

test("a total is never negative", () => assert.equal(discounted(5, 8), 0));
`;

const team = {
  replies: [
    {
      calls: [
        call("spawn_agent_team", {
          verify: "node --check src/cart.js",
          teammates: [
            { name: "backend", role: "schema and pricing" },
            { name: "frontend", role: "form" },
            { name: "tester", role: "fixtures and checkout" },
          ],
          tasks: [
            task("schema", "src/coupon.js", "Define the shape of a coupon.", []),
            task("pricing", "src/price.js", "Take a coupon off the total.", [0]),
            task("form", "src/form.js", "Ask the shopper for a code.", [0]),
            task("fixtures", "test/coupons.js", "List sample coupons.", [0]),
            task("checkout", "src/checkout.js", "Join the parts.", [1, 2, 3]),
          ],
        }),
      ],
      usage: used(11),
    },
  ],
  branches: [
    {
      when: "Take a coupon off the total.",
      replies: [
        { calls: [write("src/price.js", PRICING), write("test/price.test.js", PRICING_TEST)], usage: used(12) },
        { calls: [run("node --test test/price.test.js")], usage: used(16) },
        {
          text: "A large coupon makes the total negative.",
          calls: [
            call("edit_file", {
              path: "src/price.js",
              old_text: "sum - off",
              new_text: "Math.max(0, sum - off)",
            }),
          ],
          usage: used(21),
          delayMs: 3000,
        },
        UNFINISHED,
      ],
    },
    {
      when: "Ask the shopper for a code.",
      replies: [
        {
          calls: [
            write("src/form.js", "export const field = {\n  name: 'coupon',\n};\n"),
            call("team_board", { note: "The field is named coupon." }),
          ],
          usage: used(8),
        },
        { calls: [run("node --watch src/form.js")], usage: used(9) },
      ],
    },
    {
      when: "List sample coupons.",
      replies: [
        { calls: [write("test/coupons.js", "export const SAVE5 = { amount: 5 };\n")], usage: used(6) },
        { text: "Added SAVE5." },
      ],
    },
    {
      when: "Define the shape of a coupon.",
      replies: [
        { calls: [write("src/coupon.js", "export const FIELDS = ['code', 'amount'];\n")], usage: used(5) },
        { text: "A coupon has a code and an amount." },
      ],
    },
  ],
};

export const SCENES = [
  {
    name: "terminal",
    title: "indusagi fixing a failing test",
    rows: 33,
    script: fix,
    async play(terminal) {
      terminal.type("the cart total is wrong for quantities, see @src/cart.js ");
      terminal.press("Enter");
      await terminal.sees("3/4");
      terminal.type("also cover a quantity of zero");
      terminal.press("Enter");
      await terminal.sees("queued");
    },
  },
  {
    name: "team",
    title: "Three teammates working through a task graph",
    rows: 32,
    script: team,
    async play(terminal) {
      terminal.type("add coupons to the checkout");
      terminal.press("Enter");
      await terminal.sees("2/5 done", /edit +src\/price.js +\+1 -1/, "node --watch");
      terminal.press("Tab");
      terminal.type("refuse expired coupons too");
      await terminal.sees("expired coupons too");
    },
  },
];
