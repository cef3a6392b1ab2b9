import { code, renaming, type TaskPair } from "../task.js";

export const rename: TaskPair = {
  tune: {
    name: "total",
    prompt: "Rename the function calc to orderTotal everywhere, docs included. Keep no alias.",
    files: {
      "README.md": "# Shop\n\n`calc(lines)` gives an order's total in cents. `calcTax(cents)` gives the tax on it.\n",
      "src/price.js": code`
        export function calc(lines) {
          const net = lines.reduce((sum, { cents, count }) => sum + cents * count, 0);
          return net + calcTax(net);
        }

        export function calcTax(cents) {
          return Math.round(cents * 0.2);
        }`,
      "src/receipt.js": code`
        import { calc } from "./price.js";

        export const receipt = (lines) => "Total: " + (calc(lines) / 100).toFixed(2);`,
      "src/reports/daily.js": code`
        import * as price from "../price.js";

        export const takings = (orders) => orders.map(price.calc).reduce((a, b) => a + b, 0);`,
    },
    check: {
      renamed: ["calc", "orderTotal"],
      program: code`
        const lines = [{ cents: 250, count: 2 }];
        const { orderTotal, calcTax } = await import("./src/price.js");
        same([orderTotal(lines), calcTax(100)], [600, 20]);
        same((await import("./src/receipt.js")).receipt(lines), "Total: 6.00");
        same((await import("./src/reports/daily.js")).takings([lines, lines]), 1200);`,
    },
    solution: renaming("calc", "orderTotal", ["README.md", "src/price.js", "src/receipt.js", "src/reports/daily.js"]),
  },
  report: {
    name: "method",
    prompt: "Rename Playlist's method addItem to enqueue throughout the project. Nothing should use the old name.",
    files: {
      "src/playlist.js": code`
        export class Playlist {
          songs = [];

          addItem(song) {
            this.songs.push(song);
          }

          addItems(songs) {
            for (const song of songs) this.addItem(song);
          }

          clear() {
            this.songs = [];
          }
        }`,
      "src/keys.json": '{ "a": "addItem", "x": "clear" }\n',
      "src/keyboard.js": code`
        import { readFileSync } from "node:fs";

        const KEYS = JSON.parse(readFileSync(new URL("keys.json", import.meta.url), "utf8"));

        export function press(key, playlist, selected) {
          playlist[KEYS[key]]?.(selected);
        }`,
      "test/playlist.test.js": code`
        import assert from "node:assert/strict";
        import test from "node:test";
        import { Playlist } from "../src/playlist.js";

        test("keeps a song", () => {
          const playlist = new Playlist();
          playlist.addItem("one");
          assert.deepEqual(playlist.songs, ["one"]);
        });`,
    },
    check: {
      renamed: ["addItem", "enqueue"],
      program: code`
        const playlist = new (await import("./src/playlist.js")).Playlist();
        playlist.enqueue("one");
        playlist.addItems(["two"]);
        (await import("./src/keyboard.js")).press("a", playlist, "three");
        same(playlist.songs, ["one", "two", "three"]);`,
    },
    solution: renaming("addItem", "enqueue", ["src/playlist.js", "src/keys.json", "test/playlist.test.js"]),
  },
};
