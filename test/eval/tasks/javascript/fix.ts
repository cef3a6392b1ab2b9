import { code, type TaskPair } from "../task.js";

export const fix: TaskPair = {
  tune: {
    name: "pages",
    prompt: "fix the failing test",
    files: {
      "src/pages.js": code`
        /** Pages are numbered from 1. An empty list still has one page. */
        export function pageCount(total, size) {
          return Math.floor(total / size) + 1;
        }

        export function paginate(items, page, size) {
          const start = (page - 1) * size;
          return { items: items.slice(start, start + size), hasNext: page < pageCount(items.length, size) };
        }`,
      "test/pages.test.js": code`
        import assert from "node:assert/strict";
        import test from "node:test";
        import { paginate } from "../src/pages.js";

        test("the first page", () => {
          assert.deepEqual(paginate([1, 2, 3], 1, 2), { items: [1, 2], hasNext: true });
        });

        test("a full last page has no next page", () => {
          assert.deepEqual(paginate([1, 2, 3, 4], 2, 2), { items: [3, 4], hasNext: false });
        });`,
    },
    check: {
      program: code`
        const { pageCount, paginate } = await import("./src/pages.js");
        same([0, 1, 5, 6, 10].map((total) => pageCount(total, 5)), [1, 1, 1, 2, 2]);
        same(paginate([1, 2, 3, 4, 5, 6], 2, 3), { items: [4, 5, 6], hasNext: false });
        same(paginate([1, 2, 3, 4], 1, 3), { items: [1, 2, 3], hasNext: true });`,
    },
    solution: { "src/pages.js": ["Math.floor(total / size) + 1", "Math.max(1, Math.ceil(total / size))"] },
  },
  report: {
    name: "options",
    prompt: "`npm test` has a failure that goes away when that test runs alone. Find the cause and fix it.",
    files: {
      "src/merge.js": code`
        /** Gives base with extra laid over it, at every depth. Lists are replaced. Changes neither argument. */
        export function merge(base, extra) {
          const result = { ...base };
          for (const [key, value] of Object.entries(extra)) {
            if (isPlain(value) && isPlain(result[key])) Object.assign(result[key], value);
            else result[key] = value;
          }
          return result;
        }

        function isPlain(value) {
          return value?.constructor === Object;
        }`,
      "src/client.js": code`
        import { merge } from "./merge.js";

        const DEFAULTS = { timeout: 30, retry: { attempts: 3, delay: { first: 1, most: 60 } } };

        export function createClient(options = {}) {
          return { options: merge(DEFAULTS, options) };
        }`,
      "test/client.test.js": code`
        import assert from "node:assert/strict";
        import test from "node:test";
        import { createClient } from "../src/client.js";

        test("takes options", () => {
          assert.equal(createClient({ retry: { attempts: 9 } }).options.retry.attempts, 9);
        });

        test("has defaults", () => {
          assert.equal(createClient().options.retry.attempts, 3);
        });`,
    },
    check: {
      program: code`
        const { createClient } = await import("./src/client.js");
        const { merge } = await import("./src/merge.js");
        same(createClient({ retry: { attempts: 7 } }).options.retry.attempts, 7);
        same(createClient().options.retry.attempts, 3);
        const base = { a: { b: { c: 1, d: 2 } }, list: [1, 2] };
        same(merge(base, { a: { b: { c: 5 } }, list: [3] }), { a: { b: { c: 5, d: 2 } }, list: [3] });
        same(base, { a: { b: { c: 1, d: 2 } }, list: [1, 2] });`,
    },
    solution: { "src/merge.js": ["Object.assign(result[key], value)", "result[key] = merge(result[key], value)"] },
  },
};
