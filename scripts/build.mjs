// Builds dist/: the `orlop` bin with its chunks and code cache, and the library that the package exports.
import { execFileSync, spawnSync } from "node:child_process"
import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { createRequire } from "node:module"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { build } from "rolldown"
import { buildExplorer } from "./build-explorer.mjs"
import { buildStamp, root, sourceFingerprint } from "./fingerprint.mjs"

const dist = join(root, "dist")
const fingerprint = sourceFingerprint()

/** better-sqlite3 finds its addon by searching around its own file, which a bundle no longer is. */
const directSqliteAddon = {
  name: "direct-sqlite-addon",
  resolveId: (id) => (id === "bindings" ? "\0bindings" : null),
  load: (id) =>
    id === "\0bindings" ? 'module.exports = () => require("better-sqlite3/build/Release/better_sqlite3.node")' : null,
}

let priceFiles = []

/** Orlop takes only the table from the price package. Each provider's models are a file, read if one of them is asked for. */
const pricesAsJson = {
  name: "prices-as-json",
  resolveId: (id) => (id === "@pydantic/genai-prices" ? "\0prices" : null),
  async load(id) {
    if (id !== "\0prices") return null
    const providers = await (await import("@pydantic/genai-prices")).waitForUpdate()
    const prose = ["description", "price_comments", "extractors"]
    const jsonOf = (data) => JSON.stringify(data, (key, value) => (prose.includes(key) ? undefined : value))
    priceFiles = providers.map(({ id, models }) => [`prices-${id}.json`, jsonOf(models)])
    return `
      import { readFileSync } from "node:fs"
      const providers = ${jsonOf(providers.map(({ models, ...provider }) => provider))}.map((provider) => {
        let models
        const read = () => JSON.parse(readFileSync(__dirname + "/prices-" + provider.id + ".json", "utf8"))
        return { ...provider, get models() { return (models ??= read()) } }
      })
      export const waitForUpdate = () => providers`
  },
}

/** Orlop writes to the descriptor. A library that looked for the stream would load Node's network stack, on a pipe. */
const NO_STDOUT = { "typeof process.stdout": '"undefined"' }

const bundle = (input, output, define = {}) =>
  build({
    cwd: root,
    input,
    platform: "node",
    // Its main file is UMD, whose requires a bundler cannot follow.
    resolve: { alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" } },
    // DuckDB's JavaScript is bundled: as its hundred files, it takes four times as long to load as its native code.
    external: ["@duckdb/node-bindings", /\.node$/],
    plugins: [directSqliteAddon, pricesAsJson],
    transform: { target: "node20", define: { ...NO_STDOUT, ...define } },
    output: { format: "cjs", minify: true, dynamicImportInCjs: false, ...output },
  })

/** The launcher reads chunks as Latin-1, which is several times quicker than decoding UTF-8. */
const escapeNonAscii = (file) => {
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`
  writeFileSync(file, readFileSync(file, "utf8").replace(/[\x80-\uffff]/g, escaped))
}

/** secretlint imports two of Node's modules for scanning files by name, which Orlop never asks and a worker lacks. */
const freeRedactionOfNode = () => {
  const file = join(dist, "lib", "platform", "redaction", "vendors.js")
  const withoutNode = {
    name: "without-node",
    resolveId: (id) => (/^node:(fs|path)$/.test(id) ? "\0absent" : null),
    load: (id) => (id === "\0absent" ? "module.exports = {}" : null),
  }
  return build({ cwd: root, input: file, platform: "neutral", plugins: [withoutNode], output: { file } })
}

/** Runs the everyday commands once in a scratch home, so that the shipped code cache holds what they call. */
const trainCodeCache = () => {
  const home = mkdtempSync(join(tmpdir(), "orlop-build-"))
  const env = { HOME: home, ORLOP_HOME: home, CLAUDE_CONFIG_DIR: home, CODEX_HOME: home, ORLOP_TRAIN_CODE_CACHE: "1" }
  // Commands in this folder have a document to search. Without git they find it all the same.
  const repository = join(home, "repository")
  mkdirSync(repository)
  const withGit = { ...env, PATH: process.env.PATH }
  for (const args of ["init", "init --bare ../remote.git", "remote add origin ../remote.git"])
    spawnSync("git", args.split(" "), { cwd: repository, env: withGit })
  copyFileSync(join(root, "README.md"), join(repository, "AGENTS.md"))
  const lines = readFileSync(join(root, "scripts", "training.txt"), "utf8").split("\n")
  for (const line of lines.filter((each) => /^\w/.test(each))) {
    const [words, input] = line.replace(/^cd repository && /, "").split(" <<< ")
    const argv = words.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', "").replace("$ROOT", root))
    spawnSync(process.execPath, [join(dist, "orlop.cjs"), ...argv], {
      cwd: line.startsWith("cd ") ? repository : home,
      env: line.startsWith("cd ") ? withGit : env,
      input,
    })
  }
  rmSync(home, { recursive: true, force: true })
}

rmSync(dist, { recursive: true, force: true })
mkdirSync(dist)

const chunkNames = "[name]-[hash].cjs"
const { output } = await bundle("src/hosts/node/main.ts", {
  dir: join(dist, "chunks"),
  entryFileNames: chunkNames,
  chunkFileNames: chunkNames,
  // The launcher calls each chunk as Node would a CommonJS file.
  postBanner: "(function (exports, require, module, __filename, __dirname) {",
  postFooter: "})",
})
for (const { fileName } of output) escapeNonAscii(join(dist, "chunks", fileName))
for (const [name, json] of priceFiles) writeFileSync(join(dist, "chunks", name), json)
await bundle(
  "src/hosts/node/launcher.ts",
  { file: join(dist, "orlop.cjs"), postBanner: "#!/usr/bin/env node" },
  { ENTRY_CHUNK: JSON.stringify(output.find(({ isEntry }) => isEntry).fileName) },
)
chmodSync(join(dist, "orlop.cjs"), 0o755)
await bundle("src/hosts/node/trace/worker.ts", { file: join(dist, "trace-worker.cjs"), codeSplitting: false })
await bundle("src/hosts/node/trace/query/main.ts", { file: join(dist, "trace-query.cjs"), codeSplitting: false })

const typescript = dirname(createRequire(import.meta.url).resolve("typescript/package.json"))
execFileSync(process.execPath, [join(typescript, "bin", "tsc"), "--noCheck"], { cwd: root, stdio: "inherit" })
// The explorer's page is no part of the library, and its packages are not installed with Orlop.
rmSync(join(dist, "lib/explorer"), { recursive: true })
await buildExplorer(build)

await freeRedactionOfNode()
trainCodeCache()
writeFileSync(buildStamp, fingerprint)
