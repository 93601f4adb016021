import { appendFileSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import * as TestClock from "effect/TestClock"
import { Machine } from "../../src/platform/machine.ts"
import { attempt, claim, observed, ok, triples, write } from "../graph/support.ts"
import { answer, orlop } from "../support/cli.ts"
import { makeRepository } from "../support/git.ts"
import { newKey, scenario, testServer } from "../support/server.ts"
import { put } from "../trace/fixtures.ts"

/** A project named shop here and on a server, with one clock for both. */
const paired = (name, body, keyFlags = []) =>
  scenario(name, function* () {
    const { url, there } = yield* testServer()
    for (const place of [there, (effect) => effect]) yield* place(ok("project create shop --use"))
    yield* ok(`cloud login --url ${url}`, yield* there(newKey("dev", ...keyFlags)))
    let minute = 0
    const later = (effect) =>
      Effect.suspend(() => Effect.zipRight(TestClock.setTime(Date.UTC(2026, 1, 1, 0, ++minute)), effect))
    yield* body({ here: later, there: (effect) => there(later(effect)), url })
  })

const uses = (object, more?) => claim("service:api", "DEPENDS_ON", `service:${object}`, more)
const dump = Effect.map(ok("graph export -"), (snapshot) => JSON.stringify(snapshot))
const keyOf = (object) =>
  Effect.map(ok("graph export -"), ({ claims }) => claims.find((each) => each.object_key === object).claim_key)
const retract = (object) => Effect.flatMap(keyOf(object), (key) => ok(`graph retract ${key} -m gone`))

paired("both sides end with the same claims, and an ending is carried and stays", function* ({ here, there }) {
  yield* here(write(uses("db"), uses("cache")))
  yield* there(write(uses("queue")))
  expect(yield* here(ok("cloud status"))).toMatchObject({ push: { claims: 2 }, pull: { claims: 1 }, project: "shop" })
  expect((yield* ok("cloud push --dry-run")).claims).toBe(2)
  expect(yield* there(triples())).toHaveLength(1)
  expect(yield* here(ok("cloud push"))).toMatchObject({ claims: 2, conflicts: [] })
  expect(yield* here(ok("cloud pull"))).toMatchObject({ claims: 1, unchanged: 2 })
  expect(yield* here(triples())).toEqual(yield* there(triples()))
  const nothing = { claims: 0, entities: 0 }
  expect(yield* ok("cloud status")).toMatchObject({ push: nothing, pull: nothing })

  yield* there(retract("service:cache"))
  expect(yield* here(ok("cloud push"))).toMatchObject({ claims: 0, behind: 1, conflicts: [] })
  expect(yield* here(ok("cloud pull"))).toMatchObject({ endings: 1, conflicts: [] })
  expect(yield* here(triples())).toEqual(["service:api DEPENDS_ON service:db", "service:api DEPENDS_ON service:queue"])
})

paired("changes made while the clock is set back are carried in their order", function* ({ here, there }) {
  yield* here(write(uses("db")))
  yield* TestClock.setTime(Date.UTC(2025, 1, 1))
  expect(yield* triples()).toHaveLength(1)
  yield* retract("service:db")
  yield* ok("cloud push")
  yield* write(uses("db"))
  yield* ok("cloud push")
  yield* ok("cloud pull")
  expect([yield* triples(), yield* there(triples())]).toEqual(Array(2).fill(["service:api DEPENDS_ON service:db"]))
})

paired("what both sides changed is reported, whichever wins", function* ({ here, there }) {
  const owner = (team) => claim("service:api", "OWNED_BY", `team:${team}`)
  yield* here(write(uses("db"), uses("cache"), owner("first")))
  yield* here(ok("cloud push"))
  yield* there(write(uses("db", { description: "theirs, early" })))
  yield* here(
    write(uses("db", { description: "ours, late" }), uses("cache", { description: "ours, early" }), owner("a")),
  )
  yield* there(write(uses("cache", { description: "theirs, late" }), owner("b")))
  const { exitCode, json } = yield* here(attempt("cloud push"))
  expect(exitCode).toBe(5)
  expect(json.conflicts.map(({ kept, sender, receiver }) => [kept, sender, receiver]).sort()).toEqual([
    ["receiver", "ours, early", "theirs, late"],
    ["sender", "ours, late", "theirs, early"],
  ])
  expect(json.contradictions).toEqual([expect.stringMatching(/team:[ab] and team:[ab]/)])
  yield* here(attempt("cloud pull"))
  expect(yield* here(ok("cloud push"))).toMatchObject({ claims: 0, behind: 0, conflicts: [] })
  expect(yield* there(dump)).toContain("theirs, early")
})

paired("what one side has erased does not come back from the other", function* ({ here, there }) {
  yield* here(write(uses("db"), uses("zebra"), uses("cache", { description: "quokka" })))
  yield* here(ok("cloud push"))
  yield* there(ok("graph forget service:zebra --force -m private"))
  yield* there(ok(`graph forget ${yield* there(keyOf("service:cache"))} --force -m private`))
  yield* here(write(uses("queue")))
  expect(yield* here(ok("cloud push"))).toMatchObject({ claims: 1, forgotten: 2 })
  expect(yield* there(dump)).not.toMatch(/zebra|quokka/)
})

paired(
  "a read key pulls and cannot push, and cloud login leaves the store here",
  function* ({ here, there }) {
    yield* there(write(uses("db")))
    expect(yield* here(triples())).toEqual([])
    expect((yield* attempt("cloud push")).exitCode).toBe(4)
    expect(yield* ok("cloud status")).toMatchObject({ push: null, pull: { claims: 1 } })
    expect((yield* here(ok("cloud pull"))).claims).toBe(1)
    yield* ok("logout")
    expect((yield* attempt("cloud pull")).exitCode).toBe(4)
  },
  ["--role", "read"],
)

paired(
  "projects pair by repository, and never by accident",
  function* ({ here, there }) {
    const { cwd } = yield* Machine
    const clone = (folder, name) => ({ cwd: makeRepository(join(cwd, folder), `https://example.com/acme/${name}`) })
    const remember = (place) =>
      answer(["graph", "mutate", "--approved-by", "dev"], {
        ...place,
        stdin: JSON.stringify({ operations: [uses("db")] }),
      })
    const blog = clone("blog", "blog")
    yield* here(remember(blog))
    expect((yield* answer(["cloud", "push"], blog)).project).toBe("blog")
    expect(yield* there(triples())).toEqual([])

    yield* ok("project rename blog old-blog")
    const stranger = clone("other/blog", "diary")
    yield* here(remember(stranger))
    expect((yield* orlop(["cloud", "push"], stranger)).json.error).toBe("projects_differ")
    yield* ok("project create lonely --use")
    expect((yield* attempt("cloud push")).exitCode).toBe(3)
    expect(yield* here(ok("cloud pull --remote-project blog"))).toMatchObject({ project: "lonely", claims: 1 })
  },
  ["--all-projects"],
)

paired("skills that the server's operator added are installed, updated, and kept once edited", function* ({ there }) {
  const { cwd, env } = yield* Machine
  const offer = (text) => {
    put(join(cwd, "source/SKILL.md"), `---\nname: release\ndescription: How we release\n---\n${text}\n`)
    return there(answer(["skills", "add", join(cwd, "source"), "--write"]))
  }
  const installed = join(env.CLAUDE_CONFIG_DIR, "skills/release/SKILL.md")
  const sync = Effect.map(attempt("cloud skills sync --agent claude"), ({ exitCode, json }) => [
    exitCode,
    json.skills.find(({ id }) => id === "release").outcome,
  ])
  yield* offer("Tag it.")
  expect(yield* sync).toEqual([0, "installed"])
  yield* offer("Sign it.")
  expect(yield* sync).toEqual([0, "updated"])
  appendFileSync(installed, "Mine.")
  expect(yield* sync).toEqual([5, "kept"])
  expect(readFileSync(installed, "utf8")).toContain("Sign it.\nMine.")
})

paired("a skill from a server comes with its other files", function* ({ there }) {
  const { cwd, env } = yield* Machine
  put(join(cwd, "source/SKILL.md"), "---\nname: release\ndescription: How we release\n---\nSee references/tags.md.\n")
  put(join(cwd, "source/references/tags.md"), "Sign each tag.")
  yield* there(answer(["skills", "add", join(cwd, "source"), "--write"]))
  yield* ok("cloud skills sync --agent claude")
  expect(readFileSync(join(env.CLAUDE_CONFIG_DIR, "skills/release/references/tags.md"), "utf8")).toBe("Sign each tag.")
})

const patch = (fields) => write({ op: "patch_entity", subject: "service:api", patch: fields })
const api = Effect.map(ok("graph export -"), ({ entities }) => entities.find(({ key }) => key === "service:api"))

paired(
  "an entity's field is not lost to a later change of another, and a clash is reported",
  function* ({ here, there }) {
    yield* here(write(uses("db")))
    yield* here(patch({ name: "API", summary: "first" }))
    yield* here(ok("cloud push"))
    yield* here(patch({ summary: "ours" }))
    yield* there(patch({ name: "Gateway" }))
    for (const line of ["cloud pull", "cloud push"]) yield* here(ok(line))
    for (const side of [here, there]) expect(yield* side(api)).toMatchObject({ name: "Gateway", summary: "ours" })

    yield* here(patch({ summary: "early" }))
    yield* there(patch({ summary: "late" }))
    expect(yield* here(attempt("cloud pull"))).toMatchObject({
      exitCode: 5,
      json: {
        field_conflicts: [
          { entity_key: "service:api", field: "summary", sender: "late", receiver: "early", kept: "sender" },
        ],
      },
    })
  },
)

paired("a field that one side alone changed is carried, though its clock is behind", function* ({ here, there }) {
  const at = (minute, effect) => Effect.zipRight(TestClock.setTime(Date.UTC(2026, 2, 1, 0, minute)), effect)
  yield* there(write(claim("service:web", "DEPENDS_ON", "service:db")))
  yield* here(write(uses("db")))
  yield* here(patch({ summary: "first" }))
  yield* at(5, ok("cloud push"))
  yield* at(3, patch({ summary: "second" }))
  expect(yield* at(8, attempt("cloud push"))).toMatchObject({ exitCode: 0, json: { entities: 1 } })
  yield* at(9, ok("cloud pull"))
  for (const side of [here, there]) expect(yield* side(api)).toMatchObject({ summary: "second" })
})

paired("what one side alone changed is carried, even where its time of observation stays", function* ({ here, there }) {
  const seen = { observed_at: "2026-01-01T00:00:00Z", ...observed("https://example.com/a") }
  yield* here(write(uses("db", seen), uses("cache", seen), claim("service:old", "DEPENDS_ON", "service:queue")))
  yield* here(ok("cloud push"))
  const evidence = ["https://example.com/a", "https://example.com/b"]
  yield* here(write(uses("db", { ...seen, description: "corrected" }), uses("cache", { ...seen, evidence })))
  yield* here(
    write({
      op: "merge_duplicate_entities",
      subject: "service:old",
      object: "service:api",
      reason: "one",
      external_ids: { id: "1" },
    }),
  )
  expect(yield* here(ok("cloud pull"))).toMatchObject({ claims: 0, entities: 0 })
  yield* here(ok("cloud push"))
  expect(yield* there(triples())).toEqual(yield* here(triples()))
  expect(yield* there(dump)).toMatch(/corrected.*example\.com\/b|example\.com\/b.*corrected/)
})

const change = fc.oneof(
  fc.tuple(fc.constantFrom("db", "cache"), fc.nat(2)).map(([to, n]) => write(uses(to, { description: `text ${n}` }))),
  fc.tuple(fc.constantFrom("name", "summary"), fc.nat(2)).map(([field, n]) => patch({ [field]: `text ${n}` })),
  fc
    .constantFrom("service:db", "service:cache")
    .map((to) => Effect.flatMap(keyOf(to), (key) => attempt(`graph retract ${key} -m gone`))),
)
const move = fc.oneof(
  fc.record({ side: fc.constantFrom("here", "there"), effect: change }),
  fc.record({ side: fc.constant("here"), effect: fc.constantFrom(attempt("cloud push"), attempt("cloud pull")) }),
)

paired("after any changes on both sides, a push and a pull leave them alike and at rest", function* (sides) {
  const { here, there } = sides
  const state = Effect.map(ok("graph export -"), ({ claims, entities }) =>
    [
      ...claims.map((each) => `${each.claim_key.split(":").slice(2)} ${each.description} ${each.invalid_at !== null}`),
      ...entities.map(({ key, name, summary }) => `${key} ${name} ${summary}`),
    ].sort(),
  )
  yield* here(write(uses("db"), uses("cache")))
  yield* here(ok("cloud push"))
  for (const moves of fc.sample(fc.array(move, { minLength: 4, maxLength: 8 }), { seed: 1, numRuns: 8 })) {
    for (const { side, effect } of moves) yield* sides[side](effect)
    for (const line of ["cloud push", "cloud pull"]) yield* here(attempt(line))
    expect(yield* here(state)).toEqual(yield* there(state))
    expect(yield* here(ok("cloud push"))).toMatchObject({ claims: 0, entities: 0, behind: 0 })
  }
})

paired("tasks are pushed and pulled, and a field that both sides set is a conflict", function* ({ here, there }) {
  yield* here(ok("task add Schema"))
  yield* there(ok("task add Logo"))
  expect(yield* ok("cloud status")).toMatchObject({ push: { tasks: { created: 1 } }, pull: { tasks: { created: 1 } } })
  for (const verb of ["push", "pull"]) expect((yield* ok(`cloud ${verb}`)).tasks.created).toBe(1)
  yield* here(ok("task edit shop-1 --title Ours"))
  yield* there(ok("task edit shop-2 --title Theirs"))
  for (const verb of ["push", "pull"]) {
    const { exitCode, json } = yield* orlop(["cloud", verb])
    expect([exitCode, json.tasks.conflicts]).toMatchObject([5, [{ field: "title", kept: "Theirs", lost: "Ours" }]])
  }
  expect((yield* ok("task list")).tasks.map(({ title }) => title)).toEqual(["Theirs", "Logo"])
  expect((yield* ok("cloud push")).tasks).toMatchObject({ created: 0, updated: 0, unchanged: 2 })
})
