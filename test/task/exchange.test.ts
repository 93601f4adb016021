import { readFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import * as Layer from "effect/Layer"
import * as TestClock from "effect/TestClock"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { historyOf, unite } from "../../src/task/merge/history.ts"
import { settle } from "../../src/task/merge/settle.ts"
import { withCriteria } from "../../src/task/rules/criteria.ts"
import { applyEvent, eventsFor, replay } from "../../src/task/rules/event.ts"
import { closing, reopening } from "../../src/task/rules/lifecycle.ts"
import { blankTask, isClosed } from "../../src/task/rules/task.ts"
import { answer } from "../support/cli.ts"
import { holds } from "../support/property.ts"
import { startGitHub, TOKEN } from "./github-server.ts"
import { attempt, failure, ids, task, tasks, writeFile } from "./support.ts"

/** Machines that each have a project `t` and a clock of their own. */
const inHomes = (count: number, body) =>
  Effect.gen(function* () {
    const homes = []
    for (let made = 0; made < count; made++) {
      const home = Effect.provide(yield* Layer.buildWithScope(Layer.fresh(layerTest()), yield* Effect.scope))
      yield* home(answer(["project", "create", "t", "--use"]))
      homes.push(home)
    }
    yield* body(...homes)
  }).pipe(Effect.scoped)
const homes = (name: string, body) => it.effect(name, () => inHomes(body.length, body))

const exported = Effect.map(task("export"), (output) => output.export)
const importing = (stdin: string) => task("import -", { stdin })
const send = (from, to) => Effect.flatMap(from(exported), (lines) => to(importing(lines)))
const later = (...lines: Array<string>) => Effect.zipRight(TestClock.adjust("1 minute"), tasks(...lines))

/** Every task, with uids for ids, as it should be in all stores alike. */
const portable = Effect.map(exported, (text) =>
  Object.fromEntries(
    (text.match(/.+/g) ?? []).map((line) => {
      const { id, references, events, parent, after, superseded_by, links, planned, ...rest } = JSON.parse(line)
      const named = [[parent], after, [superseded_by], links.map(({ target }) => target), planned?.fields.after ?? []]
      const edges = named.map((list) => list.map((each) => references.find(({ id }) => id === each)?.uid))
      return [
        rest.uid,
        { ...rest, planned: planned && { ...planned.fields, after: [] }, edges, events: events.map(({ uid }) => uid) },
      ]
    }),
  ),
)

const expectAgreed = (first, ...others) =>
  Effect.gen(function* () {
    for (const home of others) {
      expect(yield* home(portable)).toEqual(yield* first(portable))
      expect(yield* send(home, first)).toMatchObject({ created: 0, updated: 0, warnings: [] })
    }
  })

describe("tasks that two homes each make from one source", () => {
  const applying = (more = "") =>
    task("apply -", {
      stdin: `plan: pay\ntasks:\n  - { key: api, title: Endpoint, criteria: [Works] }\n  - { key: form, title: Form, after: [api]${more} }\n`,
    })
  const exchange = (a, b) => Effect.zipRight(send(a, b), send(b, a))

  homes("are one for each key of a plan, with the work of both", function* (a, b) {
    yield* a(Effect.zipRight(applying(), later("claim t-1", "note t-1 begun")))
    yield* b(Effect.zipRight(later("add Other", "edit t-1 --priority 1"), TestClock.adjust("1 hour")))
    yield* b(applying(", priority: 0"))
    yield* exchange(a, b)
    yield* expectAgreed(a, b)
    expect(yield* a(ids("list"))).toHaveLength(3)
    expect(yield* b(task("show t-2"))).toMatchObject({
      status: "in_progress",
      criteria: [{ text: "Works" }],
      notes: [{ text: "begun" }],
    })
    expect(yield* a(task("show t-2"))).toMatchObject({ priority: 0, after: ["t-1"] })
    for (const home of [a, b])
      expect(yield* home(applying(", priority: 0"))).toMatchObject({ unchanged: ["api", "form"] })
  })

  homes("stay apart for two projects with a plan of one name", function* (a, b) {
    yield* b(answer(["project", "create", "other", "--use"]))
    for (const home of [a, b]) yield* home(applying())
    expect(yield* send(a, b)).toMatchObject({ created: 2, updated: 0 })
  })

  homes("stay apart from one that was forgotten before its plan was applied again", function* (a, b) {
    for (const home of [a, b]) yield* home(applying())
    yield* b(later("note t-2 secret"))
    yield* a(task("forget t-2 --force -m private"))
    expect(yield* a(applying())).toMatchObject({ created: ["form"] })
    expect(yield* send(b, a)).toMatchObject({ created: 0, skipped: 1 })
    expect(yield* a(exported)).not.toContain("secret")
    expect(yield* a(ids("list"))).toHaveLength(2)
  })

  homes("are one for an issue, with each comment once", function* (a, b) {
    const github = yield* Effect.promise(startGitHub)
    github.open({ title: "Refunds", labels: ["agent"] })
    github.comment(1, "Soon, please")
    const sync = task("sync --pull agent --repo acme/shop", { env: { GITHUB_TOKEN: TOKEN } })
    for (const home of [a, b])
      yield* home(Effect.zipRight(answer(["config", "set", "task.github.api_url", github.url]), sync))
    yield* exchange(a, b)
    yield* expectAgreed(a, b)
    expect((yield* a(sync)).tasks).toMatchObject([{ id: "t-1", outcome: "unchanged" }])
    expect((yield* a(task("show t-1"))).notes).toHaveLength(1)
  })
})

describe("two homes", () => {
  homes("two tasks with one id both survive with their edges, however often they cross", function* (a, b) {
    yield* a(tasks("add Schema", "add Api --after t-1"))
    yield* b(tasks("add Logo", "add Page --parent t-1"))
    for (let round = 0; round < 3; round++)
      for (const [from, to] of [
        [a, b],
        [b, a],
      ])
        yield* send(from, to)
    expect(yield* a(ids("list"))).toHaveLength(4)
    expect(yield* a(task("show t-4"))).toMatchObject({ title: "Page", parent: "t-3" })
    expect(yield* b(task("show t-4"))).toMatchObject({ title: "Api", after: ["t-3"] })
    yield* expectAgreed(a, b)
  })

  homes("changes on both sides are united, and each side is told of the value that lost", function* (a, b) {
    yield* a(task("add A --criterion one --criterion two --label old"))
    yield* send(a, b)
    yield* a(later("edit t-1 --title Ours --label x", "check t-1 0", "note t-1 here", "criteria add t-1 three"))
    yield* b(TestClock.adjust("1 hour"))
    yield* b(later("edit t-1 --title Theirs --priority 0 --label y", "note t-1 there", "criteria add t-1 four"))
    yield* b(task("check t-1 1 2"))
    const conflicts = [{ task: "t-1", field: "title", kept: "Theirs", lost: "Ours" }]
    expect(yield* send(b, a)).toMatchObject({ updated: 1, conflicts, warnings: [expect.stringContaining('"Ours"')] })
    expect(yield* send(a, b)).toMatchObject({ updated: 1, conflicts })
    const shown = yield* b(task("show t-1"))
    expect(shown).toMatchObject({ title: "Theirs", priority: 0, labels: ["old", "x", "y"] })
    expect(shown.criteria.map(({ text, checked }) => `${text} ${checked}`)).toEqual([
      "one true",
      "two true",
      "three false",
      "four true",
    ])
    expect(shown.notes.map(({ text }) => text).sort()).toEqual(["here", "there"])
    expect((yield* b(task("log"))).events.map(({ data }) => data.new.title)).toContain("Ours")
    yield* expectAgreed(a, b)

    // Its clock is an hour behind, but it has seen the other's title.
    yield* a(task("edit t-1 --title Agreed"))
    expect(yield* send(a, b)).toMatchObject({ conflicts: [] })
    expect((yield* b(task("show t-1"))).title).toBe("Agreed")
  })

  homes("a later claim or note does not reopen a task that the other side finished", function* (a, b) {
    yield* a(task("add A"))
    yield* send(a, b)
    yield* a(task("done t-1"))
    yield* b(later("claim t-1 --as bo", "note t-1 working --as bo"))
    expect((yield* send(a, b)).conflicts).toMatchObject([{ field: "status", kept: "done", lost: "in_progress" }])
    expect(yield* b(task("show t-1"))).toMatchObject({ status: "done", claim: null })
  })

  homes("a command's tick follows its latest run, on whichever side", function* (a, b) {
    yield* a(tasks("add A --verify 'test -f built'", "claim t-1"))
    yield* send(a, b)
    yield* a(writeFile("built", ""))
    yield* a(task("review t-1"))
    yield* b(later("criteria add t-1 again --verify 'test -f built'", "criteria rm t-1 1 -m twice"))
    yield* b(failure("review t-1", "verify_failed"))
    yield* send(b, a)
    expect(yield* a(task("show t-1"))).toMatchObject({ criteria: [{ checked: false }], evidence: [{ exit_code: 1 }] })
  })

  homes("a cycle that only the merge makes loses the same edge on both sides", function* (a, b) {
    yield* a(tasks("add A", "add B"))
    yield* send(a, b)
    yield* a(task("dep t-1 t-2"))
    yield* b(later("dep t-2 t-1"))
    const [ours, theirs] = [yield* a(exported), yield* b(exported)]
    for (const [home, lines] of [
      [a, theirs],
      [b, ours],
    ]) {
      expect((yield* home(importing(lines))).warnings).toEqual([expect.stringContaining("t-2: dropped its dependency")])
      expect(yield* home(ids("ready"))).toEqual(["t-2"])
    }
    yield* expectAgreed(a, b)
  })

  homes("an edge to a task that the file lacks never lands on its namesake, and returns with it", function* (a, b) {
    yield* a(tasks("add Schema", "add Api --after t-1"))
    yield* b(task("add Logo"))
    const [, second] = (yield* a(exported)).split("\n")
    expect((yield* b(importing(second))).warnings).toEqual([expect.stringContaining("dependency on t-1, which is not")])
    expect((yield* b(task("show t-2"))).after).toEqual([])
    yield* send(a, b)
    expect((yield* b(task("show t-2"))).after).toEqual(["t-3"])
  })

  homes("several exports in one file are merged", function* (a, b, c) {
    yield* a(task("add A"))
    yield* b(task("add B"))
    yield* send(a, b)
    yield* b(task("note t-2 seen"))
    expect(yield* c(importing(`${yield* a(exported)}${yield* b(exported)}`))).toMatchObject({ created: 2 })
    yield* expectAgreed(b, c)
  })

  homes("what both imported from another tracker is one task, at its later state", function* (a, b) {
    const created_at = "2026-01-01T00:00:00Z"
    const bead = { id: "b-1", title: "First", created_at, updated_at: created_at, notes: "Mind the gap" }
    yield* a(importing(JSON.stringify(bead)))
    yield* a(task("edit b-1 --priority 0"))
    yield* b(importing(JSON.stringify({ ...bead, title: "Second", updated_at: "2026-01-02T00:00:00Z" })))
    for (const [from, to] of [
      [a, b],
      [b, a],
    ])
      expect(yield* send(from, to)).toMatchObject({ created: 0, conflicts: [] })
    expect(yield* a(task("show b-1"))).toMatchObject({
      title: "Second",
      priority: 0,
      notes: [{ text: "Mind the gap" }],
    })
    expect(yield* a(importing(JSON.stringify(bead)))).toMatchObject({ unchanged: 1 })
    yield* expectAgreed(a, b)
  })

  homes("a line that was edited by hand is taken once", function* (a, b) {
    yield* a(task("add A --verify false"))
    const line = JSON.parse(yield* a(exported))
    const edited = JSON.stringify({ ...line, title: "B", criteria: [{ ...line.criteria[0], checked: true }] })
    for (const home of [a, b]) yield* home(importing(edited))
    expect(yield* b(importing(edited))).toMatchObject({ unchanged: 1 })
    expect(yield* b(task("show t-1"))).toMatchObject({ title: "B", criteria: [{ checked: false }] })
    yield* expectAgreed(a, b)
  })
})

describe("exports of 0.2.0, which has the format of 0.1.0", () => {
  // Bo's holds Ada's two tasks, one under another id and without its command, which he then ticked by hand.
  const [ada, bo] = ["ada", "bo"].map((name) =>
    readFileSync(join(import.meta.dirname, `../fixtures/exports/0.2.0-${name}.jsonl`), "utf8"),
  )

  homes("import in either order without duplicates, and a command stays unticked", function* (a, b) {
    for (const [home, id, files] of [
      [a, "shop-1", [ada, bo]],
      [b, "shop-3", [bo, ada]],
    ]) {
      for (const file of files) yield* home(importing(file))
      for (const file of files) expect(yield* home(importing(file))).toMatchObject({ created: 0, updated: 0 })
      expect(yield* home(ids("list"))).toHaveLength(3)
      expect((yield* home(task("show shop-2"))).after).toEqual([id])
      expect(yield* home(task(`show ${id}`))).toMatchObject({
        criteria: [{ checked: true }, { checked: false, verify: "npm test" }],
        notes: [{ text: "Half way" }, { text: "Looks right" }],
      })
    }
    for (const [from, to] of [
      [a, b],
      [b, a],
    ])
      expect(yield* send(from, to)).toMatchObject({ created: 0 })
    expect((yield* a(task("show shop-1"))).criteria).toEqual((yield* b(task("show shop-3"))).criteria)
  })

  homes("a copy that was imported beside its task stays apart, and a forgotten task stays away", function* (a, b) {
    const both = `${ada}${bo.split("\n")[0]}`
    expect(yield* a(importing(both))).toMatchObject({ created: 3 })
    expect(yield* a(importing(both))).toMatchObject({ unchanged: 3 })
    yield* b(importing(ada))
    yield* b(task("forget shop-1 --force -m private"))
    expect(yield* b(importing(bo))).toMatchObject({ created: 1, skipped: 1 })
  })

  homes("a task that comes back without its uids is still itself", function* (a) {
    yield* a(tasks("add A", "note t-1 once"))
    const lines = JSON.stringify(JSON.parse(yield* a(exported)), (key, value) =>
      ["uid", "clock", "references"].includes(key) ? undefined : value,
    )
    expect(yield* a(importing(lines.replaceAll("t-1", "t-9")))).toMatchObject({ unchanged: 1 })
  })
})

describe("the merge", () => {
  const word = fc.constantFrom("x", "y", "z")
  const rewrite = (task, text, set) => ({
    criteria: task.criteria.map((each) => (each.text === text ? { ...each, ...set } : each)),
  })
  const changes = {
    title: (_, title) => ({ type: "edited", set: { title } }),
    label: ({ labels }, name) => ({
      type: "edited",
      set: { labels: labels.includes(name) ? labels.filter((each) => each !== name) : [...labels, name] },
    }),
    note: (_, text) => ({ type: "noted", set: {}, text }),
    criterion: (task, text) => ({ type: "criteria_changed", set: withCriteria(task, [{ text, verify: null }]) }),
    command: (task, text) => ({
      type: "criteria_changed",
      set: rewrite(task, text, { verify: "true", checked: false }),
    }),
    drop: ({ criteria }, text) => ({
      type: "criteria_changed",
      set: { criteria: criteria.filter((each) => each.text !== text) },
    }),
    tick: ({ criteria }, text) => ({
      type: "checked",
      set: {
        criteria: criteria.map((each) => (each.text === text && !each.verify ? { ...each, checked: true } : each)),
      },
    }),
    claim: (task, actor) =>
      isClosed(task)
        ? reopening(task)
        : {
            type: task.claim ? "claim_taken" : "transitioned",
            set: { status: "in_progress", claim: { actor, expires_at: "2026-01-01T00:00:00.000Z" } },
          },
    close: (task, name) => (isClosed(task) ? reopening(task) : closing(name === "x" ? "cancelled" : "done", 5)),
  }
  const side = fc.nat(2)
  const steps = fc.array(fc.tuple(side, fc.constantFrom("sync", ...Object.keys(changes)), word, side, fc.nat(9)), {
    minLength: 15,
    maxLength: 30,
  })

  /** Three copies of one task, after changes at disorderly times and some exchanges. */
  const copiesAfter = (given) => {
    const stamp = (actor, now) => ({ actor, now, source: "cli", session: null })
    const created = eventsFor(blankTask("t", ""), [{ type: "created", set: { title: "t" } }], stamp("x", 3))
    const copies = Array(3).fill(historyOf(created))
    for (const [number, [at, name, text, other, now]] of given.entries()) {
      if (name === "sync") {
        copies[at] = unite(copies[at], copies[other])
        continue
      }
      const before = settle("t", copies[at]).task
      const events = eventsFor(before, [changes[name](before, text)], stamp(text, now))
      copies[at] = historyOf([...copies[at], ...events.map((event) => ({ ...event, uid: `u${(number * 7) % 31}` }))])
      expect(settle("t", copies[at]).task, "a change does what its maker saw").toEqual(
        events.reduce(applyEvent, before),
      )
    }
    return copies
  }

  it("is commutative, associative and idempotent, loses no event, and leaves a task that can be", () =>
    holds(steps, (given) => {
      const [a, b, c] = copiesAfter(given)
      const all = unite(unite(a, b), c)
      expect(unite(b, a)).toEqual(unite(a, b))
      expect(unite(a, unite(b, c))).toEqual(all)
      expect(unite(all, b)).toEqual(all)
      expect(new Set(all.map(({ uid }) => uid))).toEqual(new Set([a, b, c].flat().map(({ uid }) => uid)))
      const { task } = settle("t", all)
      expect([task.claim !== null, task.closed_at !== null]).toEqual([task.status === "in_progress", isClosed(task)])
      expect(new Set(task.criteria.map(({ index }) => index)).size).toBe(task.criteria.length)
      expect(task.criteria.filter(({ verify, checked }) => verify && checked)).toEqual([])
    }))

  it("takes a tick from a copy whose text was redacted, but no run of a command that was", () => {
    const criteria = (secret, checked) => [
      { index: 0, text: `Revoke ${secret} today`, verify: null, checked },
      { index: 1, text: "Gone", verify: `check ${secret}`, checked },
    ]
    const event = (type, old, fresh) => ({
      type,
      at: "2026-01-01T00:00:00.000Z",
      actor: "x",
      data: { old, new: fresh },
    })
    const history = historyOf([
      event("created", {}, { criteria: criteria("hunter2", false) }),
      event("verified", { criteria: criteria("[redacted]", false) }, { criteria: criteria("[redacted]", true) }),
    ])
    expect(settle("t", history).task.criteria).toEqual([criteria("hunter2", true)[0], criteria("hunter2", false)[1]])
    const note = (text) => historyOf([{ ...event("noted", {}, {}), data: { old: {}, new: {}, text } }])
    expect(unite(note("was hunter2"), note("was [redacted]"))).toHaveLength(1)
  })

  const id = fc.integer({ min: 1, max: 4 }).map((number) => `t-${number}`)
  const line = fc
    .tuple(id, id, word)
    .chain(([one, two, name]) =>
      fc.constantFrom(
        ...["send", "send", "send", `add ${name} --criterion ${name}`, `dep ${one} ${two}`, `undep ${one} ${two}`],
        ...[
          `edit ${one} --parent ${two} --title ${name}`,
          `claim ${one} --as ${name}`,
          `note ${one} ${name} --as ${name}`,
        ],
        ...[`check ${one} 0`, `done ${one} --force -m why`, `reopen ${one} -m why`, `review ${one} --force -m why`],
        `cancel ${one} --superseded-by ${two}`,
      ),
    )

  it.effect.prop(
    "brings three homes to the same tasks after any work and exchanges, and each log still rebuilds its own",
    [fc.array(fc.tuple(side, line, side), { minLength: 30, maxLength: 40 })],
    ([given]) =>
      inHomes(3, function* (...all) {
        for (const home of all) yield* home(task("add Own"))
        for (const home of all) yield* send(all[0], home)
        for (const [at, words, other] of given) {
          yield* all[at](TestClock.adjust(other * 1000))
          if (words === "send") yield* send(all[at], all[other])
          else expect([0, 2, 3, 64]).toContain((yield* all[at](attempt(words))).exitCode)
        }
        const [a, b, c] = all
        for (const [from, to] of [
          [b, a],
          [c, a],
          [a, b],
          [a, c],
        ])
          yield* send(from, to)
        yield* expectAgreed(a, b, c)
        const stored = (yield* b(exported)).match(/.+/g).map((each) => JSON.parse(each))
        const rebuilt = replay((yield* b(task("log"))).events)
        for (const { _type, uid, references, events, ...each } of stored) expect(rebuilt.get(each.id)).toEqual(each)
      }),
    { fastCheck: { numRuns: Number(process.env.ORLOP_TEST_RUNS ?? 2), seed: 5, endOnFailure: true } },
  )
})
