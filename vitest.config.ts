import { defineConfig } from "vitest/config"

const onPostgres = {
  find: /^.*\/hosts\/testing\/mod\.ts$/,
  replacement: `${import.meta.dirname}/test/support/testing-on-postgres.ts`,
}

export default defineConfig(({ mode }) => ({
  test: {
    include: mode === "faults" ? ["test/faults/*.faults.ts"] : ["test/**/*.test.ts", "examples/**/*.test.ts"],
    // These are slow, so `npm run test:postgres` and `npm run test:browser` have them.
    exclude: [
      "**/node_modules/**",
      ...(mode === "postgres" ? [] : ["test/e2e/drain.test.ts"]),
      ...(mode === "browser" ? [] : ["test/ui/browser.test.ts"]),
    ],
    setupFiles: ["test/support/isolate.ts"],
    env: { ORLOP_TEST_MODE: mode },
    alias: mode === "postgres" ? [onPostgres] : [],
    // Loading Effect takes longer than most files' tests, and no test changes module state.
    isolate: false,
    maxWorkers: 2,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
}))
