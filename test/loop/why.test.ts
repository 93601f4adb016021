import { execFileSync } from "node:child_process"
import { mkdirSync, rmSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { changesIn } from "../../src/loop/why/changes.ts"
import { routeOf } from "../../src/team/mod.ts"
import { answer, orlop } from "../support/cli.ts"
import { git, makeRepository } from "../support/git.ts"
import { random } from "../support/secrets.ts"
import { newKey, served } from "../support/server.ts"
import { claude, codex, onMachine, orderedId, put } from "../trace/fixtures.ts"
import { repository } from "./support.ts"
import { edits, passes, person, says } from "./transcript.ts"

const CART = `export const total = (items) => {
  const sum = items.reduce((all, item) => all + item.cents, 0)
  return sum
}
`
const ROUNDED = "  return Math.round(sum * (1 + taxRate), { mode: 'banker' })"
const TAXED = CART.replace("  return sum", ROUNDED)

const writes = (file_path, content) => ({ tool: "Write", input: { file_path, content }, output: "Written." })
const day = (date: number, time = "09:00:00") => `2026-01-${String(date).padStart(2, "0")}T${time}Z`

const gitAt = (cwd, date, ...args) =>
  execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], {
    cwd,
    stdio: "pipe",
    env: { ...process.env, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date },
  })

const scenario = (name, body) =>
  it.scoped(
    name,
    onMachine((machine) =>
      Effect.gen(function* () {
        const shop = yield* repository()
        const { cwd } = shop
        const commit = (date, files, subject = "Change") => {
          for (const [path, text] of Object.entries(files)) put(join(cwd, path), text)
          git(cwd, "add", "-A")
          gitAt(cwd, date, "commit", "-m", subject)
          return git(cwd, "rev-parse", "HEAD")
        }
        const who = (target) =>
          Effect.map(shop.run("why", target), ({ sessions }) => sessions.map(({ session_id }) => session_id))
        const cart = join(cwd, "src/cart.ts")
        /** One session writes the cart, and the next day another changes its third line. */
        const history = () => {
          shop.transcript("first", [person("Add a cart that totals its items."), writes(cart, CART)], { from: day(2) })
          commit(day(2, "10:00:00"), { "src/cart.ts": CART })
          shop.transcript(
            "tax",
            [
              person("Totals must include the sales tax."),
              passes("orlop task claim shop-1"),
              says("Which rounding?"),
              person("Banker's"),
              says("I will round once, at the end."),
              edits(cart, "  return sum\n}", `${ROUNDED}\n}`),
              says("Tax is in."),
              person("Now something else entirely."),
              says("Gladly."),
            ],
            { from: day(3) },
          )
          return commit(day(3, "10:00:00"), { "src/cart.ts": TAXED }, "Add tax")
        }
        yield* Effect.gen(() => body({ ...shop, machine, cart, commit, who, history }))
      }),
    ),
  )

scenario("a line, a file and a commit lead to the session, its request and its step", function* (shop) {
  const hash = shop.history()
  yield* shop.run("task", "add", "Tax")
  const line = yield* shop.run("why", "src/cart.ts:3")
  expect(line).toMatchObject({ lines: 1, unknown_lines: 0, commit: { hash, subject: "Add tax" } })
  expect(line.sessions).toMatchObject([
    {
      session_id: "tax",
      evidence: "edit",
      request: "Banker's",
      earlier_request: "Totals must include the sales tax.",
      explanation: "I will round once, at the end.",
      conclusion: "Tax is in.",
      task: "shop-1",
      cost_usd: expect.closeTo(0.09),
      open: "orlop trace show tax --step 6",
    },
  ])
  expect(yield* shop.text("trace", "show", "tax", "--step", "6")).toContain("taxRate")
  expect((yield* shop.run("why", "src/cart.ts")).sessions).toMatchObject([
    {
      session_id: "first",
      ranges: [
        [1, 2],
        [4, 4],
      ],
    },
    { session_id: "tax", ranges: [[3, 3]] },
  ])
  for (const target of [hash.slice(0, 8), "HEAD", "src/cart.ts:3:9", "src/cart.ts#L3", `${shop.cart}:3`])
    expect(yield* shop.who(target), target).toEqual(["tax"])
  expect((yield* answer(["why", "cart.ts:4"], { cwd: join(shop.cwd, "src") })).sessions[0].session_id).toBe("first")
  expect(yield* shop.text("why", "src/cart.ts:3")).toMatch(
    /wrote it\n +asked +Totals must.*next: orlop trace show tax/s,
  )
  expect(yield* shop.text("trace", "search", "src/cart.ts", "--format", "table")).toContain("orlop why src/cart.ts")
})

scenario("it sees through a rename, a formatter, CRLF and a byte-order mark", function* (shop) {
  shop.history()
  git(shop.cwd, "mv", "src/cart.ts", "src/bäsket case.ts")
  shop.commit(day(4), {})
  const wrapped = TAXED.replace(
    ROUNDED,
    '  return Math.round(\n    sum * (1 + taxRate),\n    { mode: "banker" },\n  );',
  )
  shop.commit(day(5), { "src/bäsket case.ts": `\ufeff${wrapped.replaceAll("\n", "\r\n")}` }, "Format")
  expect((yield* shop.run("why", "src/bäsket case.ts")).sessions).toMatchObject([
    { session_id: "tax", ranges: [[3, 6]] },
    {
      session_id: "first",
      ranges: [
        [1, 2],
        [7, 7],
      ],
    },
  ])
})

scenario("nobody is named for a line that a person wrote", function* (shop) {
  const { cart, transcript } = shop
  const mine = "  const sum = items.reduce((all, item) => all + item.cents, 0)"
  const other = makeRepository(join(shop.cwd, "../other"))
  transcript("refused", [{ ...edits(cart, "x", mine), isError: true }], { from: day(1) })
  transcript("elsewhere", [writes(join(other, "src/cart.ts"), CART)], { from: day(1), cwd: other })
  transcript("namesake", [writes(join(shop.cwd, "old/src/cart.ts"), CART)], { from: day(1) })
  transcript("reader", [passes(`cat ${cart}`, CART)], { from: day(1) })
  shop.commit(day(2), { "src/cart.ts": CART })
  transcript("later", [writes(cart, TAXED)], { from: day(3) })
  shop.commit(day(4), { "src/cart.ts": TAXED })
  expect(yield* shop.run("why", "src/cart.ts:2")).toMatchObject({ sessions: [], unknown_lines: 1 })
  expect(yield* shop.text("why", "src/cart.ts:2")).toContain("No session is known")
  expect(yield* shop.who("src/cart.ts")).toEqual(["later"])
})

scenario("a person's commit is not given to the session whose line it repeats", function* (shop) {
  shop.history()
  const filler = Array.from({ length: 9 }, (_, n) => `// note ${n}\n`).join("")
  shop.commit(day(4), { "src/cart.ts": TAXED + filler })
  shop.commit(day(5), { "src/cart.ts": `${TAXED + filler + ROUNDED}\n` })
  expect([yield* shop.who("HEAD"), yield* shop.who("src/cart.ts:14")]).toEqual([[], []])
})

scenario("an edit that indents a line is named before its writer, and a formatter is not", function* (shop) {
  shop.history()
  shop.transcript("guard", [edits(shop.cart, ROUNDED, `  if (sum)\n  ${ROUNDED}`)], { from: day(4) })
  const guarded = TAXED.replace(ROUNDED, `  if (sum)\n  ${ROUNDED}`)
  for (const date of [undefined, day(5)]) {
    date ? shop.commit(date, {}) : put(shop.cart, guarded)
    expect(yield* shop.who("src/cart.ts:4")).toEqual(["guard", "tax"])
  }
  shop.commit(day(6), { "src/cart.ts": guarded.replaceAll("  ", "\t") })
  expect(yield* shop.who("src/cart.ts:4")).toEqual(["tax"])
})

scenario("a common line goes to the edit whose surroundings agree, even before a commit", function* (shop) {
  const block = (name) => `function ${name}(order) {\n  if (!order) return null\n  return order.${name}\n}\n`
  shop.transcript("one", [writes(shop.cart, block("shipping"))], { from: day(2) })
  shop.transcript("two", [edits(shop.cart, "", block("discount"))], { from: day(3) })
  put(shop.cart, block("shipping") + block("discount"))
  expect([yield* shop.who("src/cart.ts:2"), yield* shop.who("src/cart.ts:6")]).toEqual([["one"], ["two"]])
  shop.transcript("three", [writes(shop.cart, `${block("shipping") + block("discount")}export {}\n`)], { from: day(4) })
  put(shop.cart, `${block("shipping") + block("discount")}export {}\n`)
  expect([yield* shop.who("src/cart.ts:2"), yield* shop.who("src/cart.ts:9")]).toEqual([["one", "three"], ["three"]])
})

scenario("Codex's patch in a worktree that is gone is found", function* (shop) {
  shop.commit(day(2), { "src/cart.ts": CART })
  const patch = `*** Begin Patch\n*** Update File: src/cart.ts\n@@\n-  return sum\n+${ROUNDED}\n }\n*** End Patch`
  shop.machine.rollout(orderedId(1), [
    codex.meta(orderedId(1), { cwd: "/gone/abc123" }),
    codex.context(),
    codex.say("user", "Totals must include the sales tax."),
    codex.item("custom_tool_call", { call_id: "c1", name: "apply_patch", input: patch }),
    codex.item("custom_tool_call_output", { call_id: "c1", output: "Success." }),
  ])
  shop.commit(day(20), { "src/cart.ts": TAXED })
  expect((yield* shop.run("why", "src/cart.ts:3")).sessions).toMatchObject([
    { session_id: orderedId(1), agent: "codex", request: "Totals must include the sales tax." },
  ])
})

scenario("a generated line goes to the session that committed it, after a rebase or a squash too", function* (shop) {
  const subject = "Generate the client's types"
  shop.transcript("maker", [passes("npm run generate"), passes(`git commit -am "${subject}"`)], { from: day(3) })
  git(shop.cwd, "checkout", "-qb", "types")
  shop.commit(day(3, "09:00:11"), { "types.ts": "export type Id = string\n" }, subject)
  git(shop.cwd, "checkout", "-q", "main")
  shop.commit(day(4), { "a.txt": "by hand\n" }, subject)
  gitAt(shop.cwd, day(5), "rebase", "main", "types")
  expect((yield* shop.run("why", "types.ts:1")).sessions).toMatchObject([{ session_id: "maker", evidence: "commit" }])
  expect(yield* shop.who("a.txt")).toEqual([])

  git(shop.cwd, "checkout", "-q", "main")
  git(shop.cwd, "merge", "--squash", "types")
  shop.commit(day(6), {}, `Types (#12)\n\n* ${subject}`)
  expect(yield* shop.who("HEAD")).toEqual(["maker"])

  const hash = shop.commit(day(8, "09:03:00"), { "b.txt": "made\n" })
  shop.transcript("quiet", [passes("git commit -F note", `[main ${hash.slice(0, 7)}] Change`)], { from: day(8) })
  expect(yield* shop.who(hash)).toEqual(["quiet"])
})

scenario("a subagent's edit is told with the person's request, even if its command went on to fail", function* (shop) {
  const { cwd, cart, machine } = shop
  const own = { cwd, isSidechain: true, agentId: "a1" }
  const command = `cat > ${cart} <<'EOF'\n${CART}EOF\nnpm test`
  machine.session("lead", [claude.user("Have a helper write the cart module.", { cwd })])
  machine.session("lead/subagents/agent-a1", [
    claude.user("Write src/cart.ts.", own),
    claude.assistant(
      "m1",
      [{ type: "text", text: "One reduce will do." }, claude.use("t1", "Bash", { command })],
      {},
      own,
    ),
    claude.result("t1", "Exit code 1\nNo tests.", true, own),
  ])
  put(cart, CART)
  expect((yield* shop.run("why", "src/cart.ts:2")).sessions).toMatchObject([
    {
      session_id: "lead",
      subagent: "a1",
      request: "Have a helper write the cart module.",
      explanation: "One reduce will do.",
    },
  ])
})

scenario("the tool answers too, and a server goes by the path alone", function* (shop) {
  shop.history()
  const call = (target) => {
    const params = { name: "why", arguments: { target } }
    const stdin = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })}\n`
    return Effect.map(
      runCli(["mcp"], { cwd: shop.cwd, stdin }),
      ({ stdout }) => JSON.parse(stdout).result.structuredContent,
    )
  }
  expect((yield* call("src/cart.ts:3")).sessions).toMatchObject([{ session_id: "tax" }])
  const key = yield* newKey("root", "--role", "admin", "--transcripts")
  const ask = (target) => Effect.flatMap(served(), ({ call }) => call(routeOf("why"), { key, body: { target } }))
  expect((yield* ask("src/cart.ts")).json).toMatchObject({
    kind: "path",
    sessions: [{ session_id: "tax", evidence: "earlier_edit" }, { session_id: "first" }],
  })
  expect(yield* ask("src/cart.ts:3")).toMatchObject({ status: 400, json: { hint: "orlop why src/cart.ts:3" } })
})

scenario("secrets are redacted, and forgotten or excluded sessions are not shown", function* (shop) {
  const token = `ghp_${random(36)}`
  shop.history()
  const asked = `${"x ".repeat(290)}${token}`
  shop.transcript("leaky", [person(asked), says(`Using ${token}`), writes(join(shop.cwd, "a.ts"), CART)])
  put(join(shop.cwd, "a.ts"), CART)
  const told = JSON.stringify(yield* shop.run("why", "a.ts"))
  expect(told).toContain("Using ")
  expect(told).not.toContain(token.slice(0, 10))
  yield* shop.run("trace", "forget", "tax", "--force", "-m", "Private")
  expect(yield* shop.who("src/cart.ts")).toEqual(["first"])
  yield* shop.run("config", "set", "trace.exclude", shop.cwd)
  expect(yield* shop.who("src/cart.ts")).toEqual([])
})

scenario("bad input is named", function* (shop) {
  shop.commit(day(2), { "src/cart.ts": CART, "logo.png": "\0\0", empty: "", "src/café.ts": "a\n" })
  rmSync(join(shop.cwd, "src/café.ts"))
  const outside = join(shop.cwd, "../plain")
  mkdirSync(outside)
  put(join(outside, "a.txt"), "a\n")
  for (const [target, exitCode, message, cwd = shop.cwd] of [
    ["src/crat.ts", 3, /no file or commit src\/crat.ts.*src\/cart.ts/],
    ["src/café.ts", 3, /^src\/café.ts has been deleted from this checkout/],
    ["café.ts:1", 3, /^café.ts has been deleted/, join(shop.cwd, "src")],
    ["abc1234", 3, /no file or commit abc1234/],
    ["src/cart.ts:5", 3, /has no line 5: it has 4 lines/],
    ["src/cart.ts:0", 64, /count from 1/],
    ["src", 65, /is a folder/],
    ["logo.png", 65, /not UTF-8 text/],
    ["a.txt", 3, /not in a git repository/, outside],
    ["HEAD", 3, /not in a git repository/, outside],
  ])
    expect(yield* orlop(["why", target], { cwd }), target).toMatchObject({
      exitCode,
      json: { message: expect.stringMatching(message) },
    })
  expect(yield* shop.run("why", "empty")).toMatchObject({ lines: 0, sessions: [] })
  const other = put(join(makeRepository(join(shop.cwd, "../other")), "a.txt"), "a\n")
  expect(yield* shop.who(other)).toEqual([])
  const ofAgent = yield* runCli(["why", other], { cwd: shop.cwd, env: { CODEX_THREAD_ID: "t1" } })
  expect(ofAgent.stderr).toContain("outside the repository that you work in")
})

it.each([
  ["write", { filePath: "a.ts", content: "one" }, "file"],
  ["replace", { file_path: "a.ts", old_string: "", new_string: "one" }, "replacement"],
  ["MultiEdit", { file_path: "a.ts", edits: [{ old_string: "x", new_string: "one" }] }, "replacement"],
  ["Bash", { command: "mkdir -p x && cat > a.ts <<'EOF'\none\nEOF" }, "file"],
  ["exec_command", { cmd: "cat <<EOF >> 'a.ts'\none\nEOF\nnpm test" }, "lines"],
  ["Bash", { command: "sed -i 's/two/one/' a.ts" }, "script"],
  ["Bash", { command: "echo 'one' >> a.ts; grep two b.ts 2>/dev/null" }, "script"],
  ["shell", { command: ["apply_patch", "*** Begin Patch\n*** Add File: a.ts\n+one\n*** End Patch"] }, "file"],
])("%s with %j writes a file", (tool, input, kind) => {
  expect(changesIn(tool, input)).toMatchObject([{ path: "a.ts", kind, after: expect.stringMatching(/^one$/m) }])
})
