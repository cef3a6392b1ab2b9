import { code, type TaskPair } from "../task.js";

export const config: TaskPair = {
  tune: {
    name: "manifest",
    prompt: "`node bin/greet.js Ada` crashes since the sources moved. Repair package.json, and leave the code alone.",
    files: {
      "package.json": code`
        {
          "name": "greeter",
          "type": "commonjs",
          "exports": { ".": "./lib/index.js" },
          "imports": { "#words": "./lib/words.js" }
        }`,
      "bin/greet.js": 'import { greet } from "greeter";\n\nconsole.log(greet(process.argv[2]));\n',
      "src/index.js": 'import { HELLO } from "#words";\n\nexport const greet = (name) => HELLO + ", " + name;\n',
      "src/text/words.js": 'export const HELLO = "Hello";\n',
    },
    check: {
      editable: ["package.json"],
      program: code`
        const { execFileSync } = await import("node:child_process");
        same(String(execFileSync(process.execPath, ["bin/greet.js", "Lin"])), "Hello, Lin\n");
        same((await import("node:fs")).existsSync("lib"), false);`,
    },
    solution: {
      "package.json": code`
        {
          "name": "greeter",
          "type": "module",
          "exports": { ".": "./src/index.js" },
          "imports": { "#words": "./src/text/words.js" }
        }`,
    },
  },
  report: {
    name: "routes",
    prompt:
      "The gateway won't load routes.json, and before it broke, /api/admin requests were reaching the wrong " +
      "service. Repair both in the config. Keep every route, and don't change the code.",
    files: {
      "routes.json": code`
        {
          "services": { "web": 8000, "api": 8001, "admin": 8002 },
          "routes": [
            { "prefix": "/api", "service": "api" },
            { "prefix": "/api/admin", "service": "admin" },
            { "prefix": "/", "service": "www" },
          ]
        }`,
      "src/gateway.js": code`
        import { readFileSync } from "node:fs";

        const { services, routes } = JSON.parse(readFileSync("routes.json", "utf8"));
        for (const { service } of routes) {
          if (!(service in services)) throw new Error("unknown service " + service);
        }

        export function portFor(path) {
          return services[routes.find(({ prefix }) => path.startsWith(prefix)).service];
        }`,
    },
    check: {
      editable: ["routes.json"],
      program: code`
        const { portFor } = await import("./src/gateway.js");
        same(["/about", "/api/orders", "/api/admin/users"].map(portFor), [8000, 8001, 8002]);`,
    },
    solution: {
      "routes.json": code`
        {
          "services": { "web": 8000, "api": 8001, "admin": 8002 },
          "routes": [
            { "prefix": "/api/admin", "service": "admin" },
            { "prefix": "/api", "service": "api" },
            { "prefix": "/", "service": "web" }
          ]
        }`,
    },
  },
};
