import { defineConfig } from "vitest/config";

const shared = { setupFiles: ["test/support/clean-environment.ts"], testTimeout: 60_000, hookTimeout: 60_000 };

export default defineConfig({
  test: {
    projects: [
      { test: { ...shared, name: "unit", include: ["test/**/*.test.ts"], exclude: ["test/services/**"] } },
      { test: { ...shared, name: "services", include: ["test/services/**/*.test.ts"], testTimeout: 300_000 } },
    ],
  },
});
