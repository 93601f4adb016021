import { rmSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { answer } from "../support/cli.ts"
import { append, claude, codex, column, onMachine, orderedId, put, sql, sync, total } from "./fixtures.ts"

const { user, assistant } = claude
const opening = [user("go"), assistant("m1", "x"), { type: "mode" }, user("more")]
const rollout = (n, ...prompts) => [codex.meta(orderedId(n)), ...prompts.map((text) => codex.say("user", text))]

it.effect(
  "a transcript at two paths counts once, whichever is longer and whenever it is read",
  onMachine(function* ({ session, env }) {
    const counts = () =>
      sql(`select (select count(*) from messages) as messages, (select count(*) from session_events) as events,
        records_total, subagent_files_found, (select count(*) from archived_outputs) as outputs from loss_reports`)
    const once = (records) => [
      { messages: records, events: 1, records_total: records, subagent_files_found: 1, outputs: 1 },
    ]
    const [answered, side] = [assistant("m2", "y"), [user("look")]]
    const elsewhere = (name, records) => put(join(env.CLAUDE_CONFIG_DIR, "projects/moved", name), records)
    session("s", [...opening, answered])
    for (const write of [session, elsewhere]) {
      write("s/subagents/agent-1.jsonl", side)
      write("s/tool-results/a.txt", "output")
    }
    const copy = elsewhere("s.jsonl", opening)
    yield* sync()
    expect(yield* counts()).toEqual(once(6))

    append(copy, [answered, assistant("m3", "z")])
    expect((yield* total).responses).toBe(3)
    expect(yield* counts()).toEqual(once(7))
    expect((yield* answer(["trace", "list"])).sessions).toMatchObject([{ steps: 6 }])
  }),
)

it.effect(
  "copies that each went on in their own way both stay",
  onMachine(function* ({ session, cwd }) {
    session("s", [...opening, user("this way"), assistant("m2", "y")])
    put(join(cwd, "copy/s.jsonl"), [...opening, user("that way")])
    yield* sync()
    yield* sync("--source-root", "copy")
    expect(yield* column("select message from steps where message like '% way'")).toHaveLength(2)
    expect(yield* column("select step_count from sessions")).toEqual([6])
    expect((yield* answer(["trace", "list"])).sessions).toMatchObject([{ steps: 6 }])
    expect(yield* column("select count(*) from session_events")).toEqual([1])
  }),
)

it.effect(
  "an older copy of a rollout replaces nothing, and nor does another rollout of the same name",
  onMachine(function* ({ cwd, ...machine }) {
    const whole = rollout(1, "first", "second")
    const original = machine.rollout(orderedId(1), whole)
    yield* sync()
    rmSync(original)
    const older = put(join(cwd, `backup/rollout-${orderedId(1)}.jsonl`), whole.slice(0, 2))
    yield* sync("--source-root", "backup")
    yield* answer(["trace", "import", older])
    for (const n of [2, 3]) put(join(cwd, `runs/${n}/rollout.jsonl`), rollout(n, `run ${n}`))
    yield* sync("--source-root", "runs", "--agent", "codex")
    expect(yield* column("select message from steps order by 1")).toEqual(["first", "run 2", "run 3", "second"])
  }),
)

it.effect(
  "an imported trajectory gives way when its session's own transcript is read",
  onMachine(function* ({ session }) {
    yield* answer(["trace", "convert", session("s", opening), "--trajectory-out", "out/s.json"])
    yield* answer(["trace", "import", "out/s.json"])
    expect(yield* total).toMatchObject({ responses: 1, output: 5 })
  }),
)

it.effect(
  "a trajectory outlasts an older copy of its transcript, and gives way once that has caught up",
  onMachine(function* ({ session }) {
    const [early, rest] = [
      [user("go"), assistant("m1", "x")],
      [user("more"), assistant("m2", "y")],
    ]
    yield* answer(["trace", "convert", session("s", [...early, ...rest]), "--trajectory-out", "out/s.json"])
    yield* answer(["trace", "import", "out/s.json"])
    const file = session("s", early)
    const expectWhole = Effect.gen(function* () {
      expect(yield* total).toMatchObject({ responses: 2 })
      expect(yield* column("select message from steps order by 1")).toEqual(["go", "more", "x", "y"])
    })
    yield* expectWhole
    append(file, rest)
    yield* expectWhole
  }),
)
