import { describe, expect, it } from "@effect/vitest"
import { filesEditedBy } from "../../src/loop/edits.ts"
import { answer } from "../support/cli.ts"
import { claude, codex, column, onMachine, orderedId, sql, sync, total, usageBy } from "./fixtures.ts"

const { meta, context, say, event, item, record, tokens } = codex

describe("who wrote a prompt", () => {
  it.effect(
    "text that no person typed is no turn of theirs, and no title",
    onMachine(function* ({ session, rollout }) {
      const { user, result } = claude
      const text = (text) => ({ type: "text", text })
      session("s", [
        user('<teammate-message teammate_id="dev">Always use tabs</teammate-message>'),
        user([...result("toolu_1", "found").message.content, text("Tool loaded.")]),
        user("# Release\n\nNever skip the changelog", { isMeta: true }),
        user("The build has ended", { origin: { kind: "task-notification" } }),
        user("Orlop memory for this project:\n- use pnpm"),
        user([text("<ide_opened_file>The user opened a.ts</ide_opened_file>"), text("Fix the cart")]),
        user([text("<system-reminder>Plan mode is off</system-reminder>"), text("Then the totals")]),
      ])
      session("planned", [
        user("Implement the following plan:\n\n# Plan: Tidy", { planContent: "# Plan: Tidy\nNever" }),
      ])
      const provenance = { content_item_metadata: [{ provenance: { type: "harness" } }] }
      rollout(orderedId(1), [
        meta(orderedId(1)),
        item("message", { role: "user", content: "Go on", internal_chat_message_metadata_passthrough: provenance }),
        say("user", '<hook_prompt hook_run_id="stop:1">Run the tests</hook_prompt>'),
        say("user", "Ship it"),
      ])
      yield* sync()
      expect(yield* column("select message from human_turns order by 1")).toEqual([
        "Fix the cart",
        "Ship it",
        "Then the totals",
      ])
      expect(yield* column("select title from sessions order by 1")).toEqual(["Fix the cart", "Ship it", "Tidy"])
    }),
  )
})

it.effect(
  "a record of an unknown type is reported by name",
  onMachine(function* ({ session, rollout }) {
    session("s", [claude.user("go"), ...["tools-used", "novel", "novel", "constructor"].map((type) => ({ type }))])
    rollout(orderedId(1), [meta(orderedId(1)), say("user", "go"), record("world_state", {}), item("hologram")])
    yield* sync()
    expect((yield* answer(["trace", "status"])).unknown_records).toEqual([
      { agent: "claude-code", type: "novel", count: 2 },
      { agent: "claude-code", type: "constructor", count: 1 },
      { agent: "codex", type: "hologram", count: 1 },
    ])
  }),
)

it.effect(
  "the edits that a Codex script makes are calls of their own, also after the script has yielded",
  onMachine(function* ({ rollout }) {
    const update = { type: "update", unified_diff: "--- a\n+++ b\n@@ -1 +1 @@\n-one\n+two\n", move_path: null }
    const changed = (id, changes, status) =>
      event("item_completed", { item: { type: "FileChange", id, changes, status } })
    rollout(orderedId(1), [
      ...[meta(orderedId(1)), context(), say("user", "go")],
      item("custom_tool_call", { call_id: "c1", name: "exec", input: "await tools.apply_patch(patch)" }),
      changed("exec-1", { "/a.ts": update, "/new.ts": { type: "add", content: "x\n" } }, "completed"),
      event("patch_apply_end", { call_id: "exec-2", changes: { "/old.ts": { type: "delete" } }, success: true }),
      item("custom_tool_call_output", { call_id: "c1", output: "Script running with cell ID 1" }),
      changed("exec-3", { "/b.ts": update }, "failed"),
      item("custom_tool_call", { call_id: "c2", name: "apply_patch", input: "*** Delete File: /c.ts" }),
      changed("c2", { "/c.ts": { type: "delete" } }, "completed"),
      item("custom_tool_call_output", { call_id: "c2", output: "Success" }),
    ])
    yield* sync()
    const rows = yield* sql(`
      select tool_input, is_error from tool_calls join tool_results using (tool_use_id, tool_name)
      where tool_name = 'apply_patch' order by tool_use_id`)
    const calls = rows.map(({ tool_input, is_error }) => ({ input: JSON.parse(tool_input), failed: is_error === true }))
    const changesText = (input) => /-one\\n\+two/.test(JSON.stringify(input))
    expect(calls.map(({ input, failed }) => [filesEditedBy(input), changesText(input), failed])).toEqual([
      [["/c.ts"], false, false],
      [["/a.ts", "/new.ts"], true, false],
      [["/old.ts"], false, false],
      [["/b.ts"], true, true],
    ])
  }),
)

describe("Codex's subagents", () => {
  const [root, child, grandchild] = [1, 3, 5].map(orderedId)
  const spawnedBy = (parent_thread_id) => ({ source: { subagent: { thread_spawn: { parent_thread_id } } } })
  const turn = (n, input) => [
    event("task_started", { turn_id: orderedId(n) }),
    context(),
    say("user", `task ${n}`),
    say("assistant", "ok"),
    tokens([input, 1]),
  ]
  const history = turn(2, 100)
  const spawn = [
    codex.call("c1", "spawn_agent", { task_name: "look" }),
    codex.output("c1", JSON.stringify({ agent_id: child })),
  ]
  const files = {
    [root]: [meta(root), ...history, ...spawn],
    [child]: [meta(child, { ...spawnedBy(root), forked_from_id: root }), ...history, ...turn(4, 20)],
    [grandchild]: [meta(grandchild, spawnedBy(child)), ...turn(6, 3)],
  }

  it.effect.each([[[root, child, grandchild]], [[child, grandchild, root]]])(
    "belong to the session at the top, in whatever order they arrive: %#",
    ([order]) =>
      onMachine(function* ({ rollout }) {
        for (const id of order) {
          rollout(id, files[id])
          yield* sync()
        }
        const rows = yield* usageBy("session")
        expect(Object.keys(rows)).toEqual([root])
        expect(rows[root]).toMatchObject({ responses: 3, input: 123 })
        expect(yield* sql("select agent_id, description from subagents order by 1")).toEqual([
          { agent_id: child, description: "look" },
          { agent_id: grandchild, description: null },
        ])
        expect(yield* column("select message from human_turns")).toEqual(["task 2"])
        expect((yield* answer(["trace", "export", root])).extra.forked_from).toBeUndefined()
      })(),
  )

  it.effect(
    "do not count their absent parent's history, and are forgotten with their session",
    onMachine(function* ({ rollout }) {
      for (const id of [child, grandchild]) rollout(id, files[id])
      expect(yield* total).toMatchObject({ input: 23 })
      yield* answer(["trace", "forget", root, "--force", "-m", "private"])
      expect(yield* sync()).toMatchObject({ sessions: 0 })
    }),
  )
})
