import { generateKeyPairSync } from "node:crypto"
import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { Client } from "@modelcontextprotocol/sdk/client/index.js"
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js"
import * as Effect from "effect/Effect"
import { expect, it, onTestFinished } from "vitest"
import { DocumentFiles, instructionFiles } from "../../src/graph/mod.ts"
import { read } from "../../src/hosts/node/documents.ts"
import { Graph, layerRemote } from "../../src/mod.ts"
import { Machine } from "../../src/platform/mod.ts"
import { bin, sandbox } from "../support/binary.ts"
import { answer, argvOf } from "../support/cli.ts"
import { git, makeRepository } from "../support/git.ts"
import { random } from "../support/secrets.ts"
import { newKey, post, scenario, testServer } from "../support/server.ts"
import { ok, text } from "./support.ts"

const AGENTS = `# Shop

An online shop.

## Testing

\`\`\`sh
# Everything
pnpm test
\`\`\`

## Commits

Write the subject in the imperative, under 60 characters.

## Setup

Install with pnpm, then copy \`.env.example\`. Raise MAX_RETRIES on a slow network.
`

const save = (root, files) => {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), content)
  }
  return root
}

/** Makes the working folder a repository with these files, none of them committed. */
const repositoryWith = (files) => Effect.map(Machine, ({ cwd }) => save(makeRepository(cwd), files))

const cited = (line, options?) =>
  Effect.map(answer(argvOf(`orlop ${line}`), options), ({ documents }) =>
    documents?.map(({ path, line }) => `${path}:${line}`),
  )

const about = (word, paths) => Object.fromEntries(paths.map((path) => [path, `The ${word} of ${path}.`]))

scenario("a fresh clone answers a newcomer, with no project, and says nothing on other subjects", function* () {
  yield* repositoryWith({ "AGENTS.md": AGENTS, "CHANGELOG.md": "# 1.0\n\nThe tests run faster." })
  expect((yield* ok("resolve 'what is the commit convention?'")).documents).toEqual([
    {
      path: "AGENTS.md",
      line: 12,
      end_line: 14,
      heading: "Shop > Commits",
      kind: "instructions",
      score: expect.any(Number),
      text: "Write the subject in the imperative, under 60 characters.",
    },
  ])
  const firsts = {
    "how do I run the tests?": 5,
    "how do I run unit tests?": 5,
    "how do I set up?": 16,
    maxRetries: 16,
  }
  for (const [question, line] of Object.entries(firsts))
    expect((yield* cited(`search '${question}'`))[0], question).toBe(`AGENTS.md:${line}`)
  expect(yield* text("search 'which package manager?'")).toContain("Install with pnpm")
  expect(yield* text("search commits")).toMatch(/^- AGENTS.md:12 Shop > Commits\n {2}Write the subject/)
  for (const other of ["how do I run a marathon?", "what is the refund policy?", "the", "(["])
    expect(yield* text(`search '${other}'`)).toContain("Memory holds nothing")
  expect((yield* ok("project list")).projects).toEqual([])
})

scenario("files are read as they are now, from a subfolder, and in each worktree", function* () {
  const root = yield* repositoryWith({ "docs/a.md": "Zebras graze.", "docs/b.md": "Zebras sleep." })
  git(root, "add", ".")
  git(root, "commit", "-m", "docs")
  const other = join(root, "../other")
  git(root, "worktree", "add", other)
  rmSync(join(root, "docs/a.md"))
  save(root, { "docs/b.md": "Lions sleep.", "docs/né w.md": "# Hi\nhi\n# Later\nZebras run." })
  expect(yield* cited("search zebra", { cwd: join(root, "docs") })).toEqual(["docs/né w.md:3"])
  expect(yield* cited("search zebra", { cwd: other })).toEqual(["docs/a.md:1", "docs/b.md:1"])
})

scenario("line ends, a byte-order mark, a copy and a link change nothing", function* () {
  const root = yield* repositoryWith({ "AGENTS.md": AGENTS })
  const found = Effect.map(ok("search 'online shop tests'"), ({ documents }) =>
    documents.map(({ score, ...hit }) => hit),
  )
  const clean = yield* found
  expect(clean).not.toEqual([])
  const saved = `\ufeff${AGENTS.replaceAll("\n", "\r\n")}`
  save(root, { "AGENTS.md": saved, "GEMINI.md": AGENTS })
  symlinkSync("AGENTS.md", join(root, "CLAUDE.md"))
  expect(yield* found).toEqual(clean)
  expect(yield* Effect.provideService(instructionFiles(root), DocumentFiles, { read })).toEqual([
    { path: "AGENTS.md", kind: "instructions", text: saved },
    { path: "GEMINI.md", kind: "instructions", text: AGENTS },
  ])
})

scenario("accents and scripts without spaces match as they do in memory", function* () {
  yield* repositoryWith({ "fr.md": "Le résumé du déploiement.", "zh.md": "如何运行测试", "ru.md": "Запуск тестов" })
  for (const [query, path] of Object.entries({ "deploiement resume": "fr", 运行测试: "zh", запуск: "ru" }))
    expect(yield* cited(`search '${query}'`)).toEqual([`${path}.md:1`])
})

scenario("a long section is cited where it answers", function* () {
  const rules = Array.from({ length: 2000 }, (_, at) => (at === 1500 ? "- Feed the zebra." : `- Rule number ${at}.`))
  yield* repositoryWith({ "AGENTS.md": `# Rules\n${rules.join("\n")}` })
  const { documents } = yield* ok("search zebra")
  expect(documents).toHaveLength(1)
  const [{ line, end_line, text }] = documents
  expect(text).toContain("zebra")
  expect(text).toBe(rules.slice(line - 2, end_line - 1).join("\n"))
  expect(text.length).toBeLessThanOrEqual(1600)
})

scenario("a superseded decision says so, and comes after the one in force", function* () {
  const record = (status, choice) => `# Queue\n\n## Status\n\n${status}\n\n## Decision\n\nJobs go to ${choice}.`
  yield* repositoryWith({ "adr/1.md": record("Superseded by 2", "Redis"), "adr/2.md": record("Accepted", "SQS") })
  expect((yield* ok("search queue")).documents).toMatchObject([
    { path: "adr/2.md", line: 7, kind: "decision", status: "accepted" },
    { path: "adr/1.md", status: "superseded" },
  ])
})

scenario("ignored, vendored and outside files are not read, but ignored instructions are", function* () {
  const kept = ["CLAUDE.local.md", ".claude/rules/a/b.md", ".cursor/rules/c.mdc", "web/CLAUDE.local.md"]
  const hidden = ["private.md", "build/AGENTS.md", "vendor/x/AGENTS.md", "node_modules/y/a.md", ".claude/notes.md"]
  const root = yield* repositoryWith({
    ...about("zebra", [...kept, ...hidden, ".env", "moved/a.md", "../outside/a.md"]),
    ".gitignore": "private.md\nbuild\n*.local.md\n.claude\n.env",
  })
  git(root, "add", "vendor", "moved")
  rmSync(join(root, "moved"), { recursive: true })
  const links = { moved: "../outside", "AGENTS.md": "../outside/a.md", "CLAUDE.md": "private.md", "env.md": ".env" }
  for (const [link, target] of Object.entries(links)) symlinkSync(target, join(root, link))
  const { documents, warnings } = yield* ok("search zebra --limit 50")
  expect(documents.map(({ path }) => path).sort()).toEqual(kept.sort())
  expect(warnings).toEqual([
    "2 documents not searched, linked out of the repository: AGENTS.md, moved/a.md",
    "2 documents not searched, linked to an ignored or other file: CLAUDE.md, env.md",
  ])
})

scenario("what cannot be searched is named, and without git the instructions still answer", function* () {
  const root = yield* repositoryWith({
    "AGENTS.md": AGENTS,
    "huge.md": "commits ".repeat(130_000),
    "wide.md": Buffer.from("commits", "utf16le"),
  })
  expect((yield* ok("search commits")).warnings).toEqual([
    "1 document not searched, over 1.0 MB: huge.md",
    "1 document not searched, not UTF-8 text: wide.md",
  ])
  expect(yield* answer(["search", "commits"], { env: { PATH: root } })).toMatchObject({
    documents: [{ path: "AGENTS.md" }],
    warnings: [expect.stringContaining("git failed")],
  })
  rmSync(join(root, ".git"), { recursive: true })
  expect(yield* ok("search commits")).toMatchObject({ documents: [{ path: "AGENTS.md" }], warnings: [] })
})

scenario("secrets and control sequences stay out, even of a key that spans two passages", function* () {
  const token = `ghp_${random(36)}`
  const pem = generateKeyPairSync("ec", { namedCurve: "P-521" }).privateKey.export({ type: "pkcs8", format: "pem" })
  const body = pem.split("\n").slice(1, -2)
  yield* repositoryWith({
    "a.md": `# Zebra \x1b[31m${token}\nUse ${token}\x1b]0;title\x07 here.`,
    "b.md": `# Keys\n${"Filler words.\n".repeat(105)}${pem}Zebra stripes.\n${"More filler.\n".repeat(90)}`,
  })
  const documents = [...(yield* ok("search zebra")).documents, ...(yield* ok("search stripes")).documents]
  expect(documents[0]).toMatchObject({ heading: "Zebra [redacted]", text: "Use [redacted] here." })
  expect(documents.at(-1).text).toMatch(/^\[redacted\]\n/)
  for (const line of body) expect(JSON.stringify(documents)).not.toContain(line)
})

scenario("filters choose documents as they choose memory", function* () {
  const all = ["AGENTS.md", "adr/1.md", "api/AGENTS.md", "guide.md", "web/AGENTS.md"]
  const root = yield* repositoryWith(about("zebra", all))
  const paths = (flags, options?) =>
    Effect.map(cited(`resolve zebra ${flags}`, options), (hits) => hits?.map((hit) => hit.slice(0, -2)).sort())
  for (const flags of ["--include docs", "--intent debugging", "--scope repo:work", "--scope service:api"])
    expect(yield* paths(flags), flags).toEqual(all)
  expect(yield* paths("--include decisions")).toEqual(["adr/1.md"])
  expect(yield* paths("--include coding_preferences --scope path:web/*.ts")).toEqual(["AGENTS.md", "web/AGENTS.md"])
  expect(yield* paths("--limit 1")).toHaveLength(1)
  expect((yield* cited("search zebra", { cwd: join(root, "web") })).slice(0, 2)).toContain("web/AGENTS.md:1")

  yield* answer(["project", "create", "other"], { cwd: dirname(root) })
  const none = ["--as-of 2026-01-01", "--known-at 1d", "--include owners", "--scope repo:acme/x", "--project other"]
  for (const flags of none) expect(yield* paths(flags), flags).toBeUndefined()
  const named = { env: { ORLOP_PROJECT: "other" } }
  expect(yield* paths("", named)).toEqual(all)
  yield* ok("record --type workflow --summary Anything")
  expect(yield* paths("--project work")).toEqual(all)
  expect(yield* paths("", named)).toBeUndefined()
})

scenario("documents get the budget that memory leaves, and what does not fit is counted", function* () {
  const long = (name) => `# Zebra\n${`The ${name} zebra grazes.\n`.repeat(50)}`
  yield* repositoryWith({ "a.md": long("first"), "b.md": long("second"), "c.md": long("third") })
  yield* ok("record --type workflow --summary 'Feed the zebra at noon'")
  const shown = []
  for (const budget of [700, 900, 1200, 4000]) {
    const all = yield* ok(`resolve zebra --budget ${budget}`)
    expect(JSON.stringify(all, null, 2).length).toBeLessThanOrEqual(budget * 4)
    expect(all.items).toHaveLength(1)
    expect(all.documents.length + all.omitted_documents).toBe(3)
    shown.push(all.documents.length)
  }
  expect([shown[0] < 3, shown.at(-1)]).toEqual([true, 3])
  expect(yield* text("resolve zebra --budget 700")).toMatch(/more sections? of documents did not fit --budget/)
})

scenario(
  "with memory on a server, the caller's documents answer and are not sent, and the server's never do",
  function* () {
    const sent = []
    const wrap = (handler) => async (request) => {
      sent.push(await request.clone().text())
      return handler(request)
    }
    const { url, there } = yield* testServer({}, { wrap })
    yield* there(repositoryWith({ "AGENTS.md": "The server's commits are private." }))
    const [cwd, key] = [yield* repositoryWith({ "AGENTS.md": AGENTS }), yield* there(newKey("ci"))]
    const { env } = yield* Machine
    const remote = layerRemote({ url, apiKey: key, cwd, env })
    expect((yield* Effect.provide(Graph.search({ query: "commits" }), remote)).documents).toMatchObject([{ line: 12 }])
    expect(sent.join()).toContain("commits")
    expect(sent.join()).not.toContain("imperative")
    const call = {
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: "search", arguments: { query: "commits" } },
    }
    const { json } = yield* Effect.promise(() => post(fetch, `${url}/mcp`, { key, body: call }))
    expect(json.result.structuredContent.items).toEqual([])
    expect(json.result.structuredContent).not.toHaveProperty("documents")
  },
)

it("a sandboxed agent's tool finds documents, and the repository's settings start no program", async () => {
  const { cwd, env, folder } = sandbox()
  const marker = join(folder, "ran")
  save(makeRepository(cwd), { "docs/guide.md": AGENTS })
  git(cwd, "add", ".")
  git(cwd, "config", "core.fsmonitor", `touch ${marker}; false`)
  const client = new Client({ name: "agent", version: "1" })
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [bin, "mcp"], cwd, env }))
  onTestFinished(() => client.close())
  const _meta = { "x-codex-turn-metadata": { sandbox: "seccomp" } }
  const { structuredContent } = await client.callTool({ name: "resolve", arguments: { task: "commits" }, _meta })
  expect(structuredContent.documents).toMatchObject([{ path: "docs/guide.md", line: 12 }])
  expect(existsSync(marker)).toBe(false)
  git(cwd, "ls-files", "--others")
  expect(existsSync(marker)).toBe(true)
})
