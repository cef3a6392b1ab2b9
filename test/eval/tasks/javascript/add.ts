import { code, type TaskPair } from "../task.js";

export const add: TaskPair = {
  tune: {
    name: "duration",
    prompt:
      "Add parseDuration(text), the inverse of formatDuration, and export it from the package's entry point. " +
      "Spaces between the parts are optional. Throw a RangeError for anything else, the empty string included.",
    files: {
      "src/index.js": 'export { formatDuration } from "./duration.js";\n',
      "src/duration.js": code`
        const UNITS = { d: 86400, h: 3600, m: 60, s: 1 };

        /** 3725 seconds are "1h 2m 5s". */
        export function formatDuration(seconds) {
          const parts = [];
          for (const [unit, size] of Object.entries(UNITS)) {
            if (seconds >= size) parts.push(Math.floor(seconds / size) + unit);
            seconds %= size;
          }
          return parts.join(" ") || "0s";
        }`,
    },
    check: {
      program: code`
        const { formatDuration, parseDuration } = await import("./src/index.js");
        for (const seconds of [0, 59, 3725, 90061]) same(parseDuration(formatDuration(seconds)), seconds);
        same(parseDuration("1h30m"), 5400);
        for (const text of ["", "12", "h", "3x", "1h and 2m", "-5s"]) assert.throws(() => parseDuration(text), RangeError);`,
    },
    solution: {
      "src/index.js": ["formatDuration", "formatDuration, parseDuration"],
      "src/duration.js": [
        "/** 3725",
        code`
          export function parseDuration(text) {
            if (!/^\d+[dhms]( *\d+[dhms])*$/.test(text)) throw new RangeError("not a duration: " + text);
            return [...text.matchAll(/(\d+)(\w)/g)].reduce((sum, [, count, unit]) => sum + count * UNITS[unit], 0);
          }

          /** 3725`.trimEnd(),
      ],
    },
  },
  report: {
    name: "transfer",
    prompt:
      "Give Stock a method transfer(item, from, to, count) that moves items between warehouses. It must refuse bad " +
      "input as the other methods do, and a refused transfer must leave the counts and the history as they were.",
    files: {
      "src/errors.js": "export class StockError extends Error {}\n",
      "src/stock.js": code`
        import { StockError } from "./errors.js";

        export class Stock {
          history = [];
          #shelves;

          constructor(warehouses) {
            this.#shelves = new Map(warehouses.map((name) => [name, new Map()]));
          }

          count(item, warehouse) {
            if (!this.#shelves.has(warehouse)) throw new StockError("no such warehouse: " + warehouse);
            return this.#shelves.get(warehouse).get(item) ?? 0;
          }

          receive(item, warehouse, count) {
            this.#change(item, warehouse, positive(count));
          }

          ship(item, warehouse, count) {
            this.#change(item, warehouse, -positive(count));
          }

          #change(item, warehouse, by) {
            const left = this.count(item, warehouse) + by;
            if (left < 0) throw new StockError("not enough " + item);
            this.#shelves.get(warehouse).set(item, left);
            this.history.push({ item, warehouse, by });
          }
        }

        function positive(count) {
          if (!Number.isInteger(count) || count < 1) throw new StockError("bad count: " + count);
          return count;
        }`,
    },
    check: {
      program: code`
        const { Stock } = await import("./src/stock.js");
        const { StockError } = await import("./src/errors.js");
        const stock = new Stock(["north", "south"]);
        const state = () => [stock.count("bolt", "north"), stock.count("bolt", "south"), stock.history.length];
        stock.receive("bolt", "north", 10);
        stock.transfer("bolt", "north", "south", 4);
        const before = state();
        same(before.slice(0, 2), [6, 4]);
        const refused = [["north", "south", 7], ["north", "west", 1], ["west", "north", 1], ["north", "south", -1]];
        for (const rest of refused) {
          assert.throws(() => stock.transfer("bolt", ...rest), StockError);
          same(state(), before);
        }`,
    },
    solution: {
      "src/stock.js": [
        "  #change(item, warehouse, by) {",
        [
          "  transfer(item, from, to, count) {",
          "    this.count(item, to);",
          "    this.ship(item, from, count);",
          "    this.receive(item, to, count);",
          "  }",
          "",
          "  #change(item, warehouse, by) {",
        ].join("\n"),
      ],
    },
  },
};
