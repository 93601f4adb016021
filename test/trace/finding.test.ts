import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import * as fc from "effect/FastCheck"
import { heldIn } from "../../src/trace/convert/records.ts"
import { orlop } from "../support/cli.ts"
import { append, claude, codex, column, jsonl, onMachine, orderedId, put, sync, total, usageBy } from "./fixtures.ts"

const NAMES_THE_FORMATS = /format (?:that Orlop reads|of): .*opencode, gemini-cli, codex, claude-code/

describe("records that share a line", () => {
  const record = fc.record({ type: fc.constant("whole"), body: fc.dictionary(fc.string(), fc.jsonValue()) })
  const isRecord = ({ type }) => type === "whole"
  const read = (line) => heldIn(line, isRecord).map((held) => held.text ?? "bad")

  it("are all read, wherever one before or between them was torn", () => {
    const property = fc.property(
      record,
      record,
      record,
      fc.nat(),
      fc.constantFrom("", " ", "\r", "\0\0"),
      (...drawn) => {
        const [a, b, c] = drawn.slice(0, 3).map((each) => JSON.stringify(each))
        const torn = c.slice(0, 1 + (drawn[3] % (c.length - 1)))
        expect(read([a, b, c].join(drawn[4]))).toEqual([a, b, c])
        expect(read(a + torn)).toEqual([a, "bad"])
        expect(read(torn + a)).toEqual(["bad", a])
        expect(read(a + torn + b + c)).toEqual([a, "bad", b, c])
      },
    )
    fc.assert(property, { seed: 15, numRuns: 300 })
  })

  it.effect(
    "count as they would on lines of their own",
    onMachine(function* ({ session, rollout }) {
      const joined = (records) => records.map((each) => JSON.stringify(each)).join("")
      const path = session("s", [joined([claude.user("hi"), claude.assistant("m1", "a"), claude.assistant("m2", "b")])])
      append(
        path,
        `{"type":"assistant","message":{"id":"m3","usage":{"output_tokens":9}${jsonl([claude.assistant("m4", "c")])}`,
      )
      rollout(orderedId(1), [
        joined([codex.meta(orderedId(1)), codex.say("user", "one"), codex.say("user", "two")]),
        codex.say("user", "three"),
      ])
      expect(yield* sync()).toMatchObject({ bad_lines: 1, bad_line_locations: [{ path, line: 2 }] })
      expect(yield* total).toMatchObject({ output: 15 })
      expect((yield* column("select message from human_turns")).sort()).toEqual(["hi", "one", "three", "two"])
    }),
  )
})

describe("a file in an unknown format", () => {
  const bare = [{ role: "user", content: [{ type: "text", text: "Tidy the cart" }] }]
  const withParts = [{ type: "user", sessionId: "q", message: { role: "user", parts: [{ text: "Tidy the cart" }] } }]

  it.effect(
    "is refused by name, and nothing is stored",
    onMachine(function* ({ cwd }) {
      const good = put(join(cwd, "good.jsonl"), [claude.user("hello")])
      for (const records of [bare, withParts]) {
        const file = put(join(cwd, "other/projects/app/chats/a.jsonl"), records)
        for (const line of [
          ["import", good, file],
          ["import", file, "--agent", "claude"],
          ["convert", file],
          ["materialize", "--source-root", "other"],
        ]) {
          const json = { error: "unknown_format", message: expect.stringMatching(NAMES_THE_FORMATS) }
          expect(yield* orlop(["trace", ...line])).toMatchObject({ exitCode: 65, json })
        }
      }
      expect(yield* sync()).toMatchObject({ sessions: 0 })
    }),
  )

  it.effect(
    "is named among those that are read, whatever they are called",
    onMachine(function* ({ cwd, session }) {
      const foreign = [
        put(join(cwd, "logs/a.jsonl"), bare),
        put(join(cwd, "logs/b.json"), '{"messages": [{"role": "user"}]}'),
      ]
      put(join(cwd, "logs/renamed.jsonl"), [codex.meta(orderedId(1)), codex.say("user", "hello")])
      put(join(cwd, "logs/history.jsonl"), [{ display: "hello" }])
      put(join(cwd, "logs/settings.json"), '{"theme": "dark"}')
      const { exitCode, json } = yield* orlop(["trace", "materialize", "--source-root", "logs"])
      expect([exitCode, json.unreadable.map(({ path }) => path).sort()]).toEqual([5, foreign])
      expect(yield* column("select agent from sessions")).toEqual(["codex"])

      const empty = put(join(cwd, "empty.jsonl"), "")
      expect(yield* orlop(["trace", "import", empty])).toMatchObject({ exitCode: 65, json: { error: "invalid_file" } })

      session("empty", [])
      session("summary", [{ type: "summary", summary: "Earlier work" }, { type: "file-history-snapshot" }])
      expect(yield* sync()).toMatchObject({ unreadable: [] })
      const path = session("misplaced", withParts)
      expect((yield* orlop(["trace", "materialize"])).json).toMatchObject({ sessions: 1, unreadable: [{ path }] })
    }),
  )

  it.effect(
    "in one agent's folder is said to be another's, if it is",
    onMachine(function* ({ session }) {
      session("misplaced", [{ role: "user", message: { content: [{ type: "text", text: "Tidy the cart" }] } }])
      const { unreadable } = (yield* orlop(["trace", "materialize"])).json
      expect(unreadable).toMatchObject([{ reason: "it is in cursor's format, not claude-code's" }])
    }),
  )
})

it.effect(
  "Claude Desktop's sessions are found on each system, and nothing else in its folder is",
  onMachine(function* ({ env }) {
    const places = [
      [".config", "local_1"],
      ["Library/Application Support", "agent/local_2"],
      ["AppData/Roaming", "local_3"],
      ["AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming", "local_4"],
    ]
    for (const [n, [appData, task]] of places.entries()) {
      const folder = join(env.HOME, appData, "Claude/local-agent-mode-sessions/org/account", task)
      put(join(folder, `.claude/projects/-sessions-otter/s${n}.jsonl`), [claude.assistant(`m${n}`, "Done.")])
      for (const other of ["audit.jsonl", "outputs/data.jsonl"])
        put(join(folder, other), [claude.assistant(`${other}${n}`, "A copy")])
    }
    expect(Object.keys(yield* usageBy("session")).sort()).toEqual(["s0", "s1", "s2", "s3"])
    expect(yield* sync("--source-root", join(env.HOME, ".config/Claude"))).toMatchObject({
      sessions: 4,
      unreadable: [],
    })
  }),
)
