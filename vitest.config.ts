import { defineConfig } from "vitest/config"

const onPostgres = {
  find: /^.*\/hosts\/testing\/mod\.ts$/,
  replacement: `${import.meta.dirname}/test/support/testing-on-postgres.ts`,
}

/** `npm run test:e2e` has these, so that `npm test` stays under five minutes. */
const SLOW = [
  ...["test/e2e/*.test.ts", "test/stored/**/*.test.ts", "examples/mount/*.test.ts"],
  "test/engine/{binary,invariants,simulation}.test.ts",
  "test/harness/setup.test.ts",
  "test/loop/why.test.ts",
  "test/run/chores.test.ts",
  "test/team/{cloud,sync}.test.ts",
  "test/trace/{places,public-data,query}.test.ts",
  "test/trace/analysis/{embeddings,model-stages}.test.ts",
]

const filesOfMode: Record<string, Array<string>> = {
  faults: ["test/faults/*.faults.ts"],
  timing: ["test/bench/all/catalogue.ts"],
  e2e: SLOW,
  falkordb: ["test/falkordb/*.test.ts"],
  clients: ["test/clients/*.test.ts"],
}

export default defineConfig(({ mode }) => ({
  test: {
    include: filesOfMode[mode] ?? ["test/**/*.test.ts", "examples/**/*.test.ts"],
    // These are slow, so `npm run test:e2e`, `test:postgres`, `test:browser` and `test:clients` have them.
    exclude: [
      "**/node_modules/**",
      ...(mode === "postgres" ? [] : ["test/e2e/drain.test.ts"]),
      ...(mode === "e2e" || mode === "postgres" ? [] : SLOW),
      ...(mode === "browser" ? [] : ["test/explorer/browser*.test.ts"]),
      ...(mode === "clients" ? [] : ["test/clients/**"]),
      ...(mode === "falkordb" ? [] : ["test/falkordb/**"]),
    ],
    setupFiles: ["test/support/isolate.ts"],
    env: { ORLOP_TEST_MODE: mode },
    alias: mode === "postgres" ? [onPostgres] : [],
    // Loading Effect takes longer than most files' tests, and no test changes module state.
    isolate: false,
    maxWorkers: 2,
    testTimeout: mode === "clients" ? 600_000 : 120_000,
    hookTimeout: 120_000,
  },
}))
