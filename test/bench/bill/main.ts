import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { gunzipSync } from "node:zlib";
import { CATALOG } from "../../../src/adapters/models/catalog.js";
import { replay } from "./replay.js";
import { syntheticConversations } from "./synthetic.js";

const MODELS = "claude-sonnet-5-6,claude-sonnet-4-6,claude-haiku-5-5,gpt-6.2-sol";
const USAGE = "Usage: npm run bench:bill -- [usage.json or usage.json.gz] [--half tuning|held-out] [--models id,...]";
/** The first is what the others are compared with. */
const POLICIES = {
  Neither: { forCost: false, keepWarm: false },
  "Keep warm": { forCost: false, keepWarm: true },
  "Drop old output": { forCost: true, keepWarm: false },
  Both: { forCost: true, keepWarm: true },
  "Both, a tenth recalled": { forCost: true, keepWarm: true, recalled: 0.1 },
};

const text = { type: "string" } as const;
const { values, positionals } = parseArgs({ allowPositionals: true, options: { half: text, models: text } });
const cards = (values.models ?? MODELS).split(",").map((id) => CATALOG.find((card) => card.id === id));
const parity = ["tuning", "held-out"].indexOf(values.half);
if (cards.some((card) => !card?.cache) || (values.half && parity < 0)) throw new Error(USAGE);

function conversationsIn(path) {
  const bytes = readFileSync(path);
  return JSON.parse(String(path.endsWith(".gz") ? gunzipSync(bytes) : bytes));
}

const all = positionals[0] ? conversationsIn(positionals[0]) : syntheticConversations();
const conversations = all.filter((_, index) => parity < 0 || index % 2 === parity);
const row = (cells) => console.log(`| ${cells.join(" | ")} |`);

console.log(`${conversations.length} conversations, ${conversations.flat().length} requests\n`);
row(["Model", ...Object.keys(POLICIES)]);
row(["---", ...Object.keys(POLICIES).map(() => "--:")]);
for (const card of cards) {
  const bills = [];
  for (const policy of Object.values(POLICIES)) {
    let bill = 0;
    for (const rows of conversations) bill += (await replay(rows, card, policy)).spent.cost;
    bills.push(bill);
  }
  const [base, ...others] = bills;
  row([card.id, `$${base.toFixed(2)}`, ...others.map((bill) => (bill / base).toFixed(3))]);
}
