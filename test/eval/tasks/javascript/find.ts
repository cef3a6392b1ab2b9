import { ANSWER_FILE, code, HOW_TO_ANSWER, type TaskPair } from "../task.js";

export const find: TaskPair = {
  tune: {
    name: "header",
    prompt: `Responses from handle() lack the X-Trace header that it sets. Which function deletes it? ${HOW_TO_ANSWER}`,
    files: {
      "src/server.js": code`
        import { finishers } from "./finishers/index.js";

        export function handle(request) {
          const response = { headers: { "X-Trace": request.id, "X-Powered-By": "shop", ETag: "1" }, body: "ok" };
          for (const finish of finishers) finish(response);
          return response;
        }`,
      "src/finishers/index.js": code`
        import { dropValidators, limitCaching } from "./cache.js";
        import { hideVendor } from "./privacy.js";

        export const finishers = [hideVendor, limitCaching, dropValidators];`,
      "src/finishers/privacy.js": code`
        export function hideVendor({ headers }) {
          delete headers["X-Powered-By"];
        }

        export function hideTrace({ headers }) {
          delete headers["X-Trace"];
        }`,
      "src/finishers/cache.js": code`
        import { PER_REQUEST, VALIDATORS } from "../patterns.js";

        export function limitCaching({ headers }) {
          for (const name of Object.keys(headers)) if (PER_REQUEST.test(name)) delete headers[name];
          headers["Cache-Control"] = "max-age=60";
        }

        export function dropValidators({ headers }) {
          for (const name of Object.keys(headers)) if (VALIDATORS.test(name)) delete headers[name];
        }`,
      "src/patterns.js": code`
        export const PER_REQUEST = /^(set-cookie|x-(t|req))/i;
        export const VALIDATORS = /^(etag|last-modified)$/i;`,
    },
    check: { answer: "src/finishers/cache.js:limitCaching" },
    solution: { [ANSWER_FILE]: "src/finishers/cache.js:limitCaching\n" },
  },
  report: {
    name: "order",
    prompt: `After render(board), board.players is in another order. Which function reorders it? ${HOW_TO_ANSWER}`,
    files: {
      "src/render.js": code`
        import { footer } from "./parts/footer.js";
        import { podium, roster } from "./parts/lists.js";

        export const render = (board) => [podium(board), roster(board), footer(board)].join("\n");`,
      "src/parts/lists.js": code`
        import { byName, best } from "../ranking.js";

        export const podium = ({ players }) => best(players, 3).map(({ name }) => name).join(" > ");
        export const roster = ({ players }) => byName(players).map(({ name }) => name).join(", ");`,
      "src/parts/footer.js": code`
        import { middle, newest } from "../summary.js";

        export function footer({ players }) {
          return "Median " + middle(players.map(({ score }) => score)) + ", welcome " + newest(players).name;
        }`,
      "src/ranking.js": code`
        export function best(players, count) {
          return players.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score).slice(0, count);
        }

        export function byName(players) {
          return [...players].sort((a, b) => a.name.localeCompare(b.name));
        }

        export function rankInPlace(players) {
          players.sort((a, b) => b.score - a.score);
        }`,
      "src/summary.js": code`
        export function middle(values) {
          return values.sort((a, b) => a - b)[values.length >> 1];
        }

        export function newest(entries) {
          return entries.reverse().find(({ guest }) => !guest);
        }`,
    },
    check: { answer: "src/summary.js:newest" },
    solution: { [ANSWER_FILE]: "src/summary.js:newest\n" },
  },
};
