import { defineConfig } from "vitest/config";

const shared = { setupFiles: ["test/support/clean-environment.ts"], testTimeout: 60_000, hookTimeout: 60_000 };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...shared,
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["test/services/**"],
          // By default one core is left free, which on a machine with two means one file at a time.
          maxWorkers: "100%",
        },
      },
      {
        test: {
          ...shared,
          name: "services",
          include: ["test/services/**/*.test.ts"],
          testTimeout: 300_000,
          // Projects with different numbers of workers must run one after the other.
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
