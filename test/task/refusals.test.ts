import { rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as TestClock from "effect/TestClock"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { Machine } from "../../src/platform/machine.ts"
import { answer, argvOf, orlop } from "../support/cli.ts"
import { makeRepository } from "../support/git.ts"
import { attempt, failure, scenario, task, tasks, writeFile } from "./support.ts"

const follow = ({ hint }) => answer(argvOf(hint))

/** `retry`: the refused command succeeds once the hint has been run. */
const table = [
  {
    error: "unchecked_criteria",
    given: ["add A --criterion one --criterion two --criterion three", "claim t-1 --as ada", "check t-1 1 --as ada"],
    refused: "done t-1 --as ada",
    missing: ["criterion 0: one", "criterion 2: three"],
    hint: "check t-1 0 2 --as ada",
    retry: true,
  },
  {
    error: "unchecked_criteria",
    given: ["add A --criterion one", "claim t-1"],
    refused: "review t-1",
    missing: ["criterion 0: one"],
    hint: "check t-1 0",
    retry: true,
  },
  {
    error: "verify_only",
    given: ["add A --verify true"],
    refused: "check t-1 0",
    missing: ["criterion 0: runs true"],
    hint: "done t-1",
  },
  {
    error: "blocked",
    given: ["add A", "add B --after t-1", "add C --after t-2 --after t-1 --criterion one"],
    refused: "done t-3 --as 'ada l'",
    missing: ["blocker t-1 (open)", "blocker t-2 (open)", "criterion 0: one"],
    hint: "claim t-1 --as 'ada l'",
  },
  {
    error: "blocked",
    given: ["add A", "add Epic --after t-1", "add Part --parent t-2", "claim t-1 --as bo"],
    refused: "claim t-3 --as ada",
    missing: ["blocker t-1 (in_progress, through t-2)"],
    hint: "show t-1 --as ada",
  },
  {
    error: "open_children",
    given: ["add Epic", "add Part --parent t-1"],
    refused: "done t-1",
    missing: ["child t-2 (open)"],
    hint: "claim t-2",
  },
  {
    error: "open_children",
    given: ["add Epic", "add Part --parent t-1"],
    refused: "cancel t-1 -m 'not now'",
    missing: ["child t-2 (open)"],
    hint: "cancel t-1 --message 'not now' --cascade",
    retry: true,
  },
  {
    error: "deferred",
    given: ["add A --defer 2026-02-01"],
    refused: "claim t-1",
    missing: ["deferred until 2026-02-01T00:00:00.000Z"],
    hint: "edit t-1 --defer none",
    retry: true,
  },
  ...[
    "claim t-1",
    "done t-1",
    "review t-1",
    "release t-1",
    "check t-1 0 --undo",
    "cancel t-1 -m x",
    "edit t-1 --title C",
  ].map((line) => ({
    error: "claimed",
    given: ["add A --criterion one", "add B", "claim t-1 --as ada", "check t-1 0 --as ada"],
    refused: `${line} --as bo`,
    missing: ["claim: ada holds t-1 until 2026-01-15T12:30:00.000Z"],
    hint: "claim --next --as bo",
  })),
  {
    error: "not_eligible",
    given: ["add A --assignee ada --needs gpu", "add B"],
    refused: "claim t-1 --as bo",
    missing: ["assignee: ada", "capability: gpu"],
    hint: "claim --next --as bo",
  },
  {
    error: "nothing_ready",
    given: ["add A", "add B --after t-1", "claim t-1 --as ada"],
    refused: "claim --next --as bo",
    missing: ["t-2: waits for t-1"],
    hint: "board --as bo",
  },
  {
    error: "wrong_state",
    given: ["add A"],
    refused: "review t-1",
    missing: ["status: t-1 is open, and must be in_progress"],
    hint: "claim t-1",
    retry: true,
  },
  {
    error: "wrong_state",
    given: ["add A", "done t-1"],
    refused: "claim t-1 --force -m please",
    missing: ["status: t-1 is done, and must be open or in_progress"],
    hint: 'reopen t-1 -m "more to do"',
    retry: true,
  },
  ...[
    ["cancel t-1", "cancel t-1 -m 'no longer needed'"],
    ["done t-1 --force --as ada", "done t-1 --as ada --force -m 'why the rule does not apply'"],
    ["criteria rm t-1 0", "criteria rm t-1 0 -m 'why it no longer applies'"],
    ["criteria edit t-1 0 easier", "criteria edit t-1 0 --text easier -m 'why it no longer applies'"],
    ["reopen t-2 -m ' '", "reopen t-2 -m 'more to do'"],
    ["review t-3 --reject", "review t-3 --reject -m 'what must change'"],
    ["unevidence t-1 session:abc", "unevidence t-1 session:abc -m 'why it no longer holds'"],
  ].map(([refused, hint]) => ({
    error: "reason_required",
    given: [
      "add A --criterion one",
      "claim t-1",
      "evidence t-1 session:abc",
      "release t-1",
      "add B",
      "done t-2",
      "add C",
      "claim t-3",
      "review t-3",
    ],
    refused,
    missing: ["reason"],
    hint,
  })),
  {
    error: "cycle",
    given: ["add A", "add B --after t-1", "add C --after t-2"],
    refused: "dep t-1 t-3 --force -m please",
    missing: ["cycle: t-1 -> t-3 -> t-2 -> t-1"],
    hint: "undep t-3 t-2",
    retry: true,
  },
  {
    error: "cycle",
    given: ["add Epic", "add Part --parent t-1"],
    refused: "dep t-2 t-1",
    missing: ["cycle: t-2 -> t-1 -> t-2"],
    hint: "edit t-2 --parent none",
    retry: true,
  },
  {
    error: "cycle",
    given: ["add A", "add B --after t-1", "done t-1", "dep t-1 t-2"],
    refused: "reopen t-1 -m again",
    missing: ["cycle: t-1 -> t-2 -> t-1"],
    hint: "undep t-1 t-2",
    retry: true,
  },
  {
    error: "cycle",
    given: ["add Old", "add New --after t-1"],
    refused: "cancel t-1 --superseded-by t-2",
    missing: ["cycle: t-2 -> t-2"],
    hint: "undep t-2 t-1",
    retry: true,
  },
  {
    error: "cycle",
    given: ["add Old", "add Middle", "add New --after t-1", "cancel t-2 --superseded-by t-3"],
    refused: "cancel t-1 --superseded-by t-2",
    missing: ["cycle: t-3 -> t-3"],
    hint: "undep t-3 t-1",
    retry: true,
  },
  {
    error: "version_conflict",
    given: ["add A", "edit t-1 --priority 0", "note t-1 hello"],
    refused: "edit t-1 --title B --if-version 1",
    missing: ["priority", "notes"],
    hint: "show t-1",
  },
  {
    error: "already_bound",
    given: ["add A", "add B", "bind t-1 'github:acme/shop#4'"],
    refused: "bind t-2 'github:Acme/Shop#4'",
    missing: ["binding: t-1 and github:acme/shop#4"],
    hint: "unbind t-1",
    retry: true,
  },
]

describe.each(table)("$error", ({ error, given, refused, missing, hint, retry }) => {
  scenario(`${refused} is refused, changes nothing, and its hint works`, function* () {
    yield* tasks(...given)
    const before = yield* task("export")
    const refusal = yield* failure(refused, error)
    expect(refusal).toMatchObject({ missing, hint: `orlop task ${hint}` })
    expect(yield* task("export")).toEqual(before)
    yield* follow(refusal)
    if (retry) yield* task(refused)
  })
})

scenario("nothing_ready points at a stale claim", function* () {
  yield* tasks("add A", "claim t-1 --as ada")
  yield* TestClock.adjust("30 minutes")
  const refusal = yield* failure("claim --next --as bo", "nothing_ready")
  expect((yield* follow(refusal)).claim.actor).toBe("bo")
})

scenario("verify_failed keeps its evidence, and its hint works once the cause is fixed", function* () {
  yield* task("add A --verify 'echo looking; test -f built || exit 3'")
  const refusal = yield* failure("done t-1", "verify_failed")
  expect(refusal.missing).toEqual([expect.stringMatching(/^criterion 0: .* exit code 3\nlooking$/)])
  expect(yield* task("show t-1")).toMatchObject({ status: "open", evidence: [{ kind: "verify", exit_code: 3 }] })
  yield* writeFile("built", "")
  expect(yield* follow(refusal)).toMatchObject({
    status: "done",
    criteria: [{ checked: true }],
    evidence: [{ exit_code: 0 }],
  })
})

scenario("verify_untrusted names the author, and its hint shows the command", function* () {
  yield* task("add A --verify true --as ada")
  const refusal = yield* failure("done t-1 --as bo", "verify_untrusted")
  expect(refusal.missing).toEqual(["criterion 0: true (added by ada)"])
  expect((yield* follow(refusal)).commands).toEqual([{ index: 0, command: "true", trusted: false }])
  yield* failure("done t-1 --as bo", "verify_untrusted")
  yield* follow({ hint: `${refusal.hint} --write` })
  yield* task("done t-1 --as bo")
})

scenario("review_required holds until a second actor closes the task", function* () {
  yield* answer(["config", "set", "task.require_review", "true"])
  yield* task("add A")
  yield* follow(yield* failure("done t-1 --as ada", "review_required"))
  yield* follow(yield* failure("done t-1 --as ada", "review_required"))
  yield* failure("done t-1 --as ada", "review_required")
  expect((yield* task("done t-1 --as bo")).status).toBe("done")
})

scenario("dirty_workspace lists what would be lost", function* () {
  makeRepository((yield* Machine).cwd)
  yield* task("add A")
  const { id, workspace } = yield* task("workspace add work-1")
  writeFileSync(join(workspace, "draft.txt"), "unsaved")
  const refusal = yield* failure(`workspace release ${id}`, "dirty_workspace")
  expect(refusal.missing).toEqual(["draft.txt"])
  expect((yield* follow(refusal)).unsaved).toEqual(["draft.txt"])
  rmSync(join(workspace, "draft.txt"))
  expect((yield* task(`workspace release ${id}`)).workspace).toBeNull()
})

scenario("plan_conflict gives both values, and its hint prints a plan that applies", function* () {
  const plan = (title) => ({ stdin: `plan: p\ntasks: [{ key: a, title: ${title} }]` })
  yield* task("apply -", plan("First"))
  yield* task("edit t-1 --title Ours")
  const refusal = yield* failure("apply -", "plan_conflict", 2, plan("Theirs"))
  expect(refusal.missing).toEqual(['a: title is "Theirs" in the plan and "Ours" in t-1'])
  expect((yield* task("apply -", { stdin: (yield* follow(refusal)).export })).unchanged).toEqual(["a"])
})

it.effect("behind names the pending migrations", () =>
  Effect.gen(function* () {
    const { exitCode, json } = yield* orlop(["migrate", "--check"])
    expect({ exitCode, error: json.error }).toEqual({ exitCode: 2, error: "behind" })
    expect(json.missing).toContain("0002_tasks")
    yield* follow(json)
    yield* answer(["migrate", "--check"])
  }).pipe(Effect.provide(layerTest())),
)

scenario("force is logged with its reason and what it overrode", function* () {
  yield* tasks("add A", "add B --after t-1 --criterion one --verify false", "done t-2 --force -m 'shipped anyway'")
  expect((yield* task("log t-2")).events.at(-1)).toMatchObject({
    forced: true,
    reason: "shipped anyway",
    data: { overridden: ["blocker t-1 (open)", "criterion 0: one", "criterion 1: not verified"] },
  })
})

scenario("an unknown id or index exits 3 and names what is near", function* () {
  yield* task("add A --criterion one")
  expect((yield* failure("show t-11", "task_not_found", 3)).message).toContain("did you mean t-1?")
  expect((yield* failure("check t-1 1", "criterion_not_found", 3)).message).toContain("it has 0")
  expect((yield* attempt("add B --after t-9")).exitCode).toBe(3)
  expect((yield* task("add B")).id).toBe("t-2")
})
