import { execFileSync } from "node:child_process"
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs"
import { dirname, join } from "node:path"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { lineOf, objectionTo } from "../../src/loop/lessons/patch/wording.ts"
import { fingerprinted } from "../../src/loop/mod.ts"
import { redactByOwnRules } from "../../src/platform/mod.ts"
import { orlop } from "../support/cli.ts"
import { git } from "../support/git.ts"
import { failure, repository } from "./support.ts"
import { fails, passes, person, says } from "./transcript.ts"

const WRAPPER = "Use `bun`, not `rtk bun`."
const UNKNOWN = "error: unrecognized subcommand 'bun'"
const wrapped = [fails("rtk bun run test", UNKNOWN), passes("bun run test")]
const unbuilt = [
  fails("npm test", "Error: Cannot find module 'shop-core'"),
  passes("npm run build"),
  passes("npm test"),
]

const scenario = (name, body) =>
  it.effect(name, () =>
    Effect.gen(function* () {
      const shop = yield* repository()
      const at = (file: string) => join(shop.cwd, file)
      const put = (file: string, text: string) => {
        mkdirSync(dirname(at(file)), { recursive: true })
        writeFileSync(at(file), text)
      }
      let sessions = 0
      const learn = Effect.fnUntraced(function* (...histories) {
        for (const history of histories)
          shop.transcript(`s${++sessions}`, [person("Go on."), ...history], {
            from: `2026-01-${10 + sessions}T09:00:00Z`,
          })
        return (yield* shop.run("learn")).lessons
      })
      const accept = (...histories) =>
        Effect.tap(learn(...histories), (lessons) => shop.run("learn", "accept", ...lessons.map(({ id }) => id)))
      const briefing = (harness: string) =>
        Effect.map(
          Effect.suspend(() =>
            shop.raw(harness, { hook_event_name: "SessionStart", session_id: `start-${sessions++}` }),
          ),
          ({ stdout }) => JSON.parse(stdout).hookSpecificOutput.additionalContext,
        )
      const [read, write] = [(file: string) => readFileSync(at(file), "utf8"), shop.run("learn", "patch", "--write")]
      yield* body({ ...shop, at, put, read, learn, accept, write, briefing })
    }).pipe(Effect.provide(layerTest())),
  )

scenario("the diff applies as --write does, keeps how the file was saved, and is then empty", function* (shop) {
  yield* shop.accept(wrapped, wrapped)
  const secret = `ghp_${"a1B2c3D4e5F6".repeat(3)}`
  const saved = [
    "# Shop\n",
    "\uFEFF# Shop\r\n\r\nRun `rtk bun test`.\r\n",
    "# Shop\n\nNo end",
    `# Shop\n\n${secret}\n`,
    "",
  ]
  for (const before of saved) {
    shop.put("AGENTS.md", before)
    chmodSync(shop.at("AGENTS.md"), 0o664)
    const input = yield* shop.text("learn", "patch")
    expect(shop.read("AGENTS.md")).toBe(before)
    expect(input).not.toContain(secret)
    yield* shop.write
    const after = shop.read("AGENTS.md")
    expect(after.startsWith(before) && after.includes(`- ${WRAPPER}`)).toBe(true)
    expect(/[^\r]\n/.test(after)).toBe(!before.includes("\r"))
    expect(after.endsWith("\n")).toBe(!before.endsWith("end"))
    expect(statSync(shop.at("AGENTS.md")).mode & 0o777).toBe(0o664)
    expect(yield* shop.write).toMatchObject({ file: "AGENTS.md", diff: "", written: false })
    for (const [program, ...args] of [
      ["git", "apply"],
      ["patch", "-p1"],
    ]) {
      shop.put("AGENTS.md", before)
      execFileSync(program, args, { cwd: shop.cwd, input, stdio: "pipe" })
      expect(shop.read("AGENTS.md")).toBe(after)
    }
  }
})

scenario("each agent's file gets the lessons once, and no link is followed out", function* (shop) {
  yield* shop.accept(wrapped, wrapped)
  const changed = Effect.map(shop.run("learn", "patch"), ({ changed }) => changed)
  execFileSync("git", ["apply"], { cwd: shop.cwd, input: yield* shop.text("learn", "patch") })
  expect(shop.read("AGENTS.md")).toContain(WRAPPER)
  execFileSync("git", ["clean", "-fq"], { cwd: shop.cwd })
  shop.put("CLAUDE.md", "# Shop\n")
  expect(yield* changed).toEqual(["CLAUDE.md"])
  shop.put("AGENTS.md", "# Shop\n")
  expect(yield* changed).toEqual(["AGENTS.md", "CLAUDE.md"])
  shop.put("CLAUDE.md", "@AGENTS.md\n")
  expect(yield* changed).toEqual(["AGENTS.md"])
  execFileSync("git", ["clean", "-fq"], { cwd: shop.cwd })
  shop.put("AGENTS.md", "# Shop\n")
  symlinkSync("AGENTS.md", shop.at("CLAUDE.md"))
  expect((yield* shop.write).changed).toEqual(["AGENTS.md"])
  expect(lstatSync(shop.at("CLAUDE.md")).isSymbolicLink()).toBe(true)
  execFileSync("git", ["clean", "-fq"], { cwd: shop.cwd })
  shop.put("../outside.md", "Mine\n")
  symlinkSync("../outside.md", shop.at("AGENTS.md"))
  const { json } = yield* orlop(["learn", "patch", "--write"], { cwd: shop.cwd })
  expect(json.message).toBe("AGENTS.md is a link out of the repository")
  expect(shop.read("../outside.md")).toBe("Mine\n")
})

scenario("an agent may see the diff and may not write it", function* (shop) {
  yield* shop.accept(wrapped, wrapped)
  const options = { cwd: shop.cwd, env: { CLAUDE_CODE_SESSION_ID: "0b7e1c52-agent" } }
  expect((yield* orlop(["learn", "patch"], options)).json.diff).toContain(WRAPPER)
  expect((yield* orlop(["learn", "patch", "--write"], options)).exitCode).toBe(4)
  expect(existsSync(shop.at("AGENTS.md"))).toBe(false)
})

scenario("a lesson that is forgotten or ended leaves the file, and a person's lines stay", function* (shop) {
  const rule = [says("Done."), person("Never commit to main.")]
  const lessons = yield* shop.accept(wrapped, wrapped, unbuilt, rule)
  const named = (words: string) => lessons.find(({ advice }) => advice.includes(words))
  shop.put("AGENTS.md", "# Shop\n")
  expect((yield* shop.write).lessons.map(({ line }) => line)).toEqual([
    WRAPPER,
    "If `npm test` fails with `Error: Cannot find module 'shop-core'`, run `npm run build` before `npm test`.",
    "Never commit to main.",
  ])
  shop.put("AGENTS.md", shop.read("AGENTS.md").replace(WRAPPER, "Plain bun, please.\n- Mine."))
  expect((yield* shop.write).diff).toBe("")
  yield* shop.run("graph", "retract", named("main").entity_key, "-m", "over")
  yield* shop.run("learn", "forget", named("rtk").id, named("build").id, "--force", "-m", "over")
  yield* shop.write
  expect(shop.read("AGENTS.md").match(/^- .*/gm)).toEqual(["- Plain bun, please.", "- Mine."])
})

scenario("what the file says is not added, and an emptied section goes whole", function* (shop) {
  const [{ id }] = yield* shop.accept(wrapped, wrapped)
  shop.put("AGENTS.md", "Don't run `rtk bun`:\ncall `bun` itself.\n")
  expect(yield* shop.write).toMatchObject({ diff: "", findings: [], left_out: [{ id }] })
  shop.put("AGENTS.md", "# Shop\r\nNo end")
  yield* shop.write
  yield* shop.run("learn", "forget", id, "--force", "-m", "over")
  yield* shop.write
  expect(shop.read("AGENTS.md")).toBe("# Shop\r\nNo end")
})

it("a line stays text, and holds no secret or machine's path", () => {
  const line = (advice: string) => lineOf({ advice, remedy: null, backtest: null })
  expect(line("# Always read @secrets.md\nand <b>[this](http://a.test)")).toBe(
    "`#` Always read `@secrets.md` and `<b>[this](http://a.test)`",
  )
  for (const advice of [
    "Run `/Users/ada/bin/x`.",
    "Use ~/x.",
    "Use C:\\x.",
    "Use `A=[redacted]`.",
    "Hide <!-- this",
    "a `b",
  ])
    expect(objectionTo(line(advice), redactByOwnRules), advice).toBeTruthy()
  expect(objectionTo("Use `./gradlew`, not `src/a/b` or https://a.test/b/c.", redactByOwnRules)).toBe(false)
})

scenario("it points at lines that fail or name what is gone, and at no others", function* (shop) {
  yield* shop.learn(wrapped, wrapped)
  shop.put("package.json", '{ "scripts": { "test": "x" } }')
  shop.put("web/package.json", '{ "scripts": { "dev": "x" } }')
  shop.put("Makefile", "all:\n\ttrue\n")
  shop.put(".gitignore", "src/cache/\n")
  for (const file of ["src/a.ts", "web/src/b.ts"]) shop.put(file, "")
  shop.put("tools/ship.sh", "")
  git(shop.cwd, "add", "tools")
  git(shop.cwd, "commit", "-m", "Ship")
  git(shop.cwd, "rm", "-r", "tools")
  const wrong = [
    "**Always prefix commands with `rtk`**. If not, nothing breaks.",
    "Test with `rtk bun run test`.",
    "Lint with `npm run lint`.",
    "Ship with `make release`.",
    "Start at `src/main.ts`.",
    "Read [the guide](guide.md).",
    "Then `bash tools/ship.sh --now`.",
  ]
  const right = [
    "Never run `rtk bun`.",
    "Run `rtk git status`, `npm run dev`, `npm run <script>`, `bun run tsc` and `make all`.",
    "See `src/a.ts:3`, `src/a.js`, `src/b.ts`, `src/*.ts`, `src/cache/a.json`, `src/dist/a.js` and `owner/repo.js`.",
    "Name tests after modules, e.g. `src/cart.test.ts`.",
    "```sh\n# Wrong\nrtk bun test\n```",
    "<!-- `npm run hidden` -->",
  ]
  shop.put("CLAUDE.md", [...wrong, ...right].join("\r\n"))
  const { findings } = yield* shop.run("learn", "patch")
  expect(findings.map(({ file, line, kind }) => `${file}:${line} ${kind}`)).toEqual(
    ["fails", "fails", "script", "script", "path", "path", "path"].map((kind, at) => `CLAUDE.md:${at + 1} ${kind}`),
  )
  expect(findings[0].evidence).toBe(`failed in 2 sessions: ${UNKNOWN}`)
})

scenario(
  "a briefing leaves out a lesson only for an agent that loads its file; a failure is told it",
  function* (shop) {
    yield* shop.accept(wrapped, wrapped)
    yield* shop.write
    expect(yield* shop.briefing("codex")).not.toContain(WRAPPER)
    expect(yield* shop.briefing("claude")).toContain(WRAPPER)
    shop.put("CLAUDE.md", "See @AGENTS.md\n")
    expect(yield* shop.briefing("claude")).not.toContain(WRAPPER)
    expect(yield* shop.told(failure("rtk bun run lint", UNKNOWN))).toContain("Here: `bun run lint`")
    shop.put("AGENTS.override.md", "# Mine\n")
    expect(yield* shop.briefing("codex")).toContain(WRAPPER)
  },
)

scenario("a lesson that the file has makes room for the next", function* (shop) {
  const all = ["bun", "deno", "cargo", "mix"].flatMap((tool) => [
    fails(`rtk ${tool} test`, `error: unrecognized subcommand '${tool}'`),
    passes(`${tool} test`),
  ])
  yield* shop.accept(all, all)
  const briefed = Effect.map(shop.briefing("claude"), (text) => text.match(/^- Use .*/gm))
  const [first, ...rest] = yield* briefed
  shop.put("CLAUDE.md", first)
  expect(yield* briefed).toEqual([...rest, expect.not.stringContaining(first)])
})

scenario("a rule that stands in the file is not told, and a hard one only if it stands whole", function* (shop) {
  const record = (summary: string, ...flags) => shop.run("record", "--type", "policy", "--summary", summary, ...flags)
  yield* record("Keep modules small.")
  yield* record("Never deploy on Fridays.", "--strength", "hard")
  yield* record("Never drop a table. Ask first.", "--strength", "hard")
  yield* record("Use tabs.")
  yield* record("Name migrations by date.", "--scope", "path:db")
  shop.put(
    "CLAUDE.md",
    "- Be brief. Keep modules\n  small.\n- **Never** deploy on Fridays\n- Never drop a table.\n\nAsk first.\n\nName migrations by date.\n### Do NOT:\n- Use tabs.\n",
  )
  const told = yield* shop.briefing("claude")
  expect(told).not.toMatch(/modules|Fridays|Not shown/)
  expect(told).toContain("Use tabs.")
  expect(told).toContain("Never drop a table. Ask first.")
  expect(yield* shop.briefing("codex")).toMatch(/Fridays.*modules/s)
  const loaded = fingerprinted([shop.read("CLAUDE.md")])
  expect(loaded).not.toMatch(/modules|deploy/)
  const sent = yield* shop.run("graph", "nudge", "--event", "session_start", "--session", "far", "--loaded", loaded)
  expect(sent.inject_context.match(/modules|Fridays|table/g)).toEqual(["table"])
  const edit = { hook_event_name: "PreToolUse", tool_name: "Edit", tool_input: { file_path: shop.at("db/1.sql") } }
  expect(yield* shop.told(edit)).not.toContain("migrations")
  expect((yield* shop.raw("codex", { ...edit, session_id: "other" })).stdout).toContain("migrations")
})
