import { rmSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import { answer, orlop } from "../support/cli.ts"
import { claude, codex, column, onMachine, orderedId, put, sql, sync, usageBy } from "./fixtures.ts"

const { user, assistant } = claude

describe("choosing what to read", () => {
  it.effect(
    "a named folder may hold every agent's files, and none is taken for another's",
    onMachine(function* ({ cwd }) {
      const root = join(cwd, "chats/all")
      const chat = [
        { sessionId: "g", projectHash: "p" },
        { id: "1", type: "user", content: "hello" },
      ]
      const message = { info: { id: "1", role: "user" }, parts: [{ type: "text", text: "hello" }] }
      put(join(root, "claude/projects/app/c.jsonl"), [user("hello")])
      put(join(root, `rollout-${orderedId(1)}.jsonl`), [codex.meta(orderedId(1)), codex.say("user", "hello")])
      put(join(root, "session-2026-01-15T09-00-g.jsonl"), chat)
      const exported = put(join(root, "ses_1.json"), [{ info: { id: "ses_1" }, messages: [message] }])
      expect(yield* sync("--source-root", root, "--agent", "claude")).toMatchObject({ files_read: 1 })
      yield* sync("--source-root", root)
      yield* answer(["trace", "import", exported])
      expect(
        yield* column("select agent from sessions join messages using (session_id) where type = 'user' order by 1"),
      ).toEqual(["claude-code", "codex", "gemini-cli", "opencode"])

      expect((yield* orlop(["trace", "materialize", "--source-root", exported])).json.hint).toContain("trace import")
      expect((yield* orlop(["trace", "materialize", "--source-root", "mistyped"])).exitCode).toBe(3)
      rmSync(root, { recursive: true })
      expect(yield* sync("--source-root", root)).toMatchObject({ sessions: 4 })
    }),
  )

  it.effect(
    "sessions are named by the start of their ids, and an unknown one is an error",
    onMachine(function* ({ session }) {
      for (const name of ["first-one", "second-one"]) session(name, [user("hello")])
      yield* sync("--sessions", "first,")
      expect(yield* sql("select session_id from sessions", "--no-refresh")).toEqual([{ session_id: "first-one" }])
      expect((yield* orlop(["trace", "materialize", "--sessions", "third"])).exitCode).toBe(3)
    }),
  )

  it.effect(
    "copies with one name stay the sessions that their records say, subagents included",
    onMachine(function* ({ cwd }) {
      const files = ["a", "b"].map((sessionId) =>
        put(join(cwd, sessionId, "transcript.jsonl"), [
          { type: "summary", leafUuid: "x" },
          user("hello", { sessionId }),
        ]),
      )
      put(join(cwd, "a/transcript/subagents/agent-1.jsonl"), [user("look", { sessionId: "a" })])
      expect((yield* answer(["trace", "convert", files[0]])).session_id).toBe("a")
      yield* answer(["trace", "import", ...files])
      expect(yield* column("select session_id from steps order by 1")).toEqual(["a", "a", "b"])
    }),
  )

  it.effect(
    "a trajectory is checked before it is converted",
    onMachine(function* ({ cwd }) {
      const steps = [{ step_id: 2, source: "user", message: "hello" }]
      const whole = JSON.stringify({ agent: { name: "a", version: "1" }, steps })
      const convert = (text) => orlop(["trace", "convert", put(join(cwd, "run.json"), text)])
      expect((yield* convert(whole)).json.error).toBe("invalid_trajectory")
      expect((yield* convert(whole.slice(0, -1))).json.message).toContain("is not JSON")
    }),
  )
})

it.effect(
  "a count written as text is counted, and Mythos has a price",
  onMachine(function* ({ session }) {
    session("s", [assistant("m1", "x", { input_tokens: "1000", output_tokens: 100 }, { model: "claude-mythos-5" })])
    expect((yield* usageBy("session")).s).toMatchObject({ input: 1000, cost_usd: 0.015 })
  }),
)
