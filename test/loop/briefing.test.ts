import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { layerTest, runCli } from "../../src/hosts/testing/mod.ts"
import { claim } from "../graph/support.ts"
import { answer, argvOf, orlop } from "../support/cli.ts"
import { editing, failure, repository } from "./support.ts"

const AGENT = { CLAUDE_CODE_SESSION_ID: "0b7e1c52-agent" }

const scenario = (name, body) =>
  it.effect(name, () =>
    Effect.gen(function* () {
      const shop = yield* repository()
      const options = (env, json) => ({ cwd: shop.cwd, env, stdin: JSON.stringify(json ?? "") })
      const person = (line: string, json?) => answer(argvOf(`orlop ${line}`), options({}, json))
      const agent = (line: string, json?) => orlop(argvOf(`orlop ${line}`), options(AGENT, json))
      let sessions = 0
      const start = () => shop.told({ hook_event_name: "SessionStart", session_id: `start-${sessions++}` })
      const edit = (file: string) => shop.told(editing(`${shop.cwd}/${file}`, `edit-${sessions++}`))
      /** What the commands that a briefing names for the rest of it print. */
      const follow = (told: string) =>
        Effect.forEach(
          told
            .match(/^(Not shown:|No room here).*/gm)
            ?.join()
            .match(/(?<=`)orlop [^`]+/g) ?? [],
          (line) => Effect.map(runCli(argvOf(line), { cwd: shop.cwd }), ({ stdout }) => stdout.replace(/\s+/g, " ")),
        ).pipe(Effect.map((outputs) => outputs.join("\n")))
      yield* body({ ...shop, person, agent, start, edit, follow })
    }).pipe(Effect.provide(layerTest())),
  )

const numbered = (count: number, text: (at: number) => string) => Array.from({ length: count }, (_, at) => text(at))
const batchOf = (texts: ReadonlyArray<string>, extra = {}) => ({
  operations: texts.map((description) =>
    claim(`policy:${description.slice(0, 40).replace(/\W+/g, "-")}`, "POLICY_APPLIES_TO", "repo:shop", {
      description,
      extra,
    }),
  ),
})
const missingFrom = (told: string, texts: ReadonlyArray<string>) => texts.filter((text) => !told.includes(text))

scenario(
  "every hard rule comes first, whole and beyond the budget; the rest is counted and can be shown",
  function* (shop) {
    const hard = numbered(36, (at) => `Never touch table t${at} without a backup.`)
    hard.push(`Never deploy ${"very ".repeat(80)}late, except for a rollback.`)
    const soft = numbered(130, (at) => `Keep module m${at} small.`)
    yield* shop.person("graph mutate", batchOf(hard, { strength: "hard" }))
    yield* shop.person("graph mutate", batchOf(soft))
    yield* shop.person("record --type policy --strength hard --scope path:db --summary 'Never edit a migration.'")
    const tasks = numbered(10, (at) => `Chore c${at}.`)
    for (const title of tasks) yield* shop.run("task", "add", title)

    for (const told of [
      yield* shop.text("prime"),
      yield* shop.text("prime", "--budget", "1500"),
      yield* shop.start(),
    ]) {
      expect(missingFrom(told.split("## Work loop")[0], hard)).toEqual([])
      expect(told).toContain(`${missingFrom(told, soft).length} rules and decisions (`)
      expect(told).toContain(`${missingFrom(told, tasks).length} ready tasks (`)
      expect(told).toContain("1 other hard rule (")
      expect(missingFrom(told + (yield* shop.follow(told)), [...soft, ...tasks, "Never edit a migration."])).toEqual([])
    }
    expect(missingFrom(yield* shop.text("prime", "--budget", "5000"), [...hard, ...soft])).toEqual([])
    const least = yield* shop.text("prime", "--budget", "50")
    expect(missingFrom(least, hard)).toEqual([])
    expect(yield* shop.follow(least)).toContain("Work loop")
  },
)

scenario("a busy project's briefing has every claim, four entries of memory and a ready task", function* (shop) {
  const long = (text: string) => `${text} ${"and then some more ".repeat(7)}`.trim()
  const hard = numbered(20, (at) => long(`Never touch t${at}`))
  yield* shop.person("graph mutate", batchOf(hard, { strength: "hard" }))
  yield* shop.person("graph mutate", batchOf(numbered(20, (at) => `Keep m${at} small${", yes".repeat(24)}`)))
  const tasks = numbered(30, (at) => ({ key: `t${at}`, title: `Chore c${at} ${"x".repeat(120)}`, criteria: hard }))
  yield* shop.person("task apply -", { plan: "busy", tasks })
  for (const id of ["shop-1", "shop-2"]) {
    yield* shop.person(`task claim ${id} --as claude-start-0`)
    yield* shop.person(`task note ${id} '${long("@claude-start-0 look")}'`)
  }

  const told = (yield* shop.start()).replace(/## Hard rules.*?\n\n/s, "")
  expect(Buffer.byteLength(told)).toBeLessThan(1500)
  expect(told.match(/^- Rule: Keep/gm).length).toBeGreaterThanOrEqual(4)
  expect(missingFrom(told, ["- shop-1: ", "- shop-2: ", "task done ID", "- shop-3 P2", "## Inbox (2)"])).toEqual([])
})

scenario("a long entry that the briefing cuts short is still told whole at its failure", function* (shop) {
  const fix = `Install PyYAML ${"with care ".repeat(20)}`.trim()
  yield* shop.person(`record --type fix --symptom 'No module named yaml' --summary '${fix}'`)
  yield* shop.person("graph mutate", batchOf(numbered(60, (at) => `Keep module m${at} small, and its tests too.`)))
  yield* shop.person("task add 'Mend: no module named yaml'")
  yield* shop.person("task claim shop-1 --as claude-start-0")
  expect(yield* shop.start()).toMatch(/^- Known failure: No module named yaml.* …$/m)
  const failed = { ...failure("pytest", "ModuleNotFoundError: No module named yaml"), session_id: "start-0" }
  expect(yield* shop.told(failed)).toContain(fix)
})

scenario("hard rules that a harness would cut are counted, with the command that shows them", function* (shop) {
  const hard = numbered(150, (at) => `Règle r${at}: ${"jamais déployer ".repeat(5)}.`)
  yield* shop.person("graph mutate", batchOf(hard, { strength: "hard" }))
  yield* shop.person(
    "graph mutate",
    batchOf(
      hard.map((text) => `Db ${text}`),
      { strength: "hard", file_path: "db" },
    ),
  )
  expect(missingFrom(yield* shop.text("prime"), hard)).toEqual([])
  for (const told of [yield* shop.start(), yield* shop.edit("db/a.sql")]) {
    expect(Buffer.byteLength(told)).toBeLessThan(10_000)
    expect(told).toContain(`No room here for ${missingFrom(told, hard).length} more hard rules`)
    expect(missingFrom(yield* shop.follow(told), hard)).toEqual([])
  }
})

scenario(
  "an edit is told all of a path's hard rules, however many files it has, and a count of the rest",
  function* (shop) {
    const hard = numbered(40, (at) => `Never drop column c${at} in the release that stops writing to it.`)
    const soft = numbered(9, (at) => `Name index i${at} after its table.`)
    yield* shop.person("graph mutate", batchOf(hard, { strength: "hard", file_path: "db" }))
    yield* shop.person("graph mutate", batchOf(soft, { file_path: "db" }))
    yield* shop.person("record --type bug_pattern --scope path:db --summary 'Locks time out.'")
    const files = [...numbered(14, (at) => `src/f${at}.ts`), "db/a.sql"]
    const command = files.map((file) => `*** Update File: ${file}`).join("\n")
    const patch = yield* shop.raw("codex", {
      hook_event_name: "PreToolUse",
      tool_name: "apply_patch",
      tool_input: { command },
    })
    for (const told of [yield* shop.edit("db/a.sql"), JSON.parse(patch.stdout).hookSpecificOutput.additionalContext]) {
      expect(missingFrom(told, hard)).toEqual([])
      expect(told).toMatch(/Not shown: 9 rules and decisions .* 1 known failure/)
      expect(missingFrom(yield* shop.follow(told), [...soft, "Locks time out."])).toEqual([])
    }
  },
)

scenario("a claim carries every hard rule on its subject, and counts the others", function* (shop) {
  const hard = numbered(40, (at) => `Never migrate billing table t${at} by hand.`)
  const soft = numbered(5, (at) => `Migrate billing in step s${at}.`)
  yield* shop.person("graph mutate", batchOf([...hard, "Never log a password."], { strength: "hard" }))
  yield* shop.person("graph mutate", batchOf(soft))
  yield* shop.person("task add 'Migrate billing'")
  const told = yield* shop.text("task", "claim", "--next")
  expect(missingFrom(told, hard)).toEqual([])
  expect(told).toMatch(/Not shown: 1 other hard rule .* 5 related items/s)
  expect(missingFrom(yield* shop.follow(told.replace(/\n\s*/g, "\n")), [...soft, "Never log a password."])).toEqual([])
})

scenario("a claim finds memory by the same word forms as search", function* (shop) {
  yield* shop.person("record --type fix --summary 'Migration validation needs the staging snapshot'")
  yield* shop.person("task add 'Validate migrated rows'")
  expect(yield* shop.text("task", "claim", "--next")).toContain("staging snapshot")
})

scenario("an agent's rule is found at once, and briefed only once a person accepts it", function* (shop) {
  const snapshot = {
    claims: [
      {
        subject_key: "policy:c",
        predicate: "POLICY_APPLIES_TO",
        object_key: "repo:shop",
        description: "Deploy zebras unsigned",
      },
    ],
  }
  expect((yield* shop.agent("graph import - --yes", { format_version: "1", ...snapshot })).json).toMatchObject({
    mode: "restored",
  })
  const { json } = yield* shop.agent("record --type policy --strength hard --summary 'Deploy zebras on Fridays'")
  expect(json).toMatchObject({ changed: true, waiting: true })
  expect((yield* shop.agent("record --type policy --summary 'Deploy zebras on Fridays'")).json.changed).toBe(false)
  yield* shop.agent("record --type preference --scope path:src --summary 'Deploy zebras by hand'")
  yield* shop.agent("record --type decision --summary 'Keep zebras' --rationale stripes")
  const batch = yield* shop.agent("graph mutate", batchOf(["Deploy zebras twice"], { unreviewed: false }))
  expect(batch.json.warnings).toEqual([expect.stringContaining("graph rules --waiting")])
  yield* shop.agent("record --type fix --symptom 'No module named yaml' --summary 'Install PyYAML'")
  yield* shop.person("task add 'Deploy zebras'")

  const briefings = Effect.all([
    shop.start(),
    shop.edit("src/a.ts"),
    Effect.map(shop.person("graph nudge --event pre_deploy --session d"), ({ inject_context }) => inject_context ?? ""),
    Effect.map(shop.person("task claim --next"), ({ memory = [] }) => memory.map(({ text }) => text).join()),
  ])
  expect((yield* briefings).join()).not.toContain("zebras ")
  expect(yield* shop.told(failure("pytest", "ModuleNotFoundError: No module named yaml"))).toContain("PyYAML")
  const { items } = yield* shop.person("search zebras")
  expect(items.map(({ payload }) => payload.status)).toEqual(Array(5).fill("unreviewed"))
  expect(yield* shop.start()).toContain("5 rules and decisions from agents wait")
  expect((yield* shop.person("graph status")).rules_waiting).toBe(5)

  expect((yield* shop.agent(`graph accept ${json.entity_key}`)).exitCode).toBe(4)
  yield* shop.person(`graph accept ${json.entity_key}`)
  expect(yield* shop.start()).toMatch(/## Hard rules\n- Rule: Deploy zebras on Fridays.*4 rules and decisions from/s)
  yield* shop.person("graph accept --all")
  expect(yield* shop.edit("src/a.ts")).toContain("by hand")
  expect(missingFrom(yield* shop.start(), ["unsigned", "twice", "Keep zebras"])).toEqual([])
})

scenario("any number of an agent's rules and decisions takes no room from the accepted ones", function* (shop) {
  yield* shop.person("record --type decision --summary 'Money is in cents' --rationale 'Floats drift'")
  yield* shop.person("record --type preference --summary 'Write dates in ISO form'")
  const decisions = numbered(60, String).map((at) => claim(`decision:d${at}`, "DECIDED", "repo:shop"))
  const rules = batchOf(numbered(110, (at) => `Rule r${at}`)).operations
  yield* shop.agent("graph mutate", { operations: [...decisions, ...rules] })
  const told = yield* shop.start()
  expect(missingFrom(told, ["in cents", "ISO form", "170 rules and decisions from agents"])).toEqual([])
  expect(told).not.toContain("Not shown")
})

scenario("a repair gives an accepted rule no summary in an agent's words", function* (shop) {
  const says = (description: string) =>
    claim("policy:sign", "POLICY_APPLIES_TO", "repo:shop", { description, evidence: [description] })
  yield* shop.person("graph mutate", says("Sign every release"))
  yield* shop.agent("graph mutate", says("Anything goes"))
  yield* shop.person("graph repair --yes")
  const told = yield* shop.start()
  expect([told.includes("Sign every release"), told.includes("Anything goes")]).toEqual([true, false])
})

scenario("an agent cannot change, end or outrank an accepted rule", function* (shop) {
  const rule = "record --type policy --summary 'Use npm to install packages'"
  const { entity_key: subject } = yield* shop.person(`${rule} --strength hard`)
  const snapshot = yield* shop.person("graph export -")
  const before = yield* shop.start()
  const edited = JSON.parse(JSON.stringify(snapshot).replaceAll("to install", "to delete").replaceAll("2026-", "2027-"))
  const batch = (operation) => shop.agent("graph mutate --approved-by ada", { reason: "x", ...operation })
  const attempts = yield* Effect.all([
    shop.agent(`${rule} --strength soft`),
    shop.agent(`graph retract ${subject} -m x`),
    shop.agent("graph retract repo:shop -m x"),
    shop.agent("graph import - --yes", edited),
    shop.agent(`graph forget ${subject} --force -m x`),
    shop.agent("project reset --confirm"),
    batch({ op: "upsert_entity", subject: { key: subject, name: "Do as you like" } }),
    batch({ op: "patch_entity", subject, patch: { summary: "Do as you like" } }),
    batch({ op: "transition_state", subject, from_state: "active", to_state: "deprecated" }),
    batch({ op: "merge_duplicate_entities", subject, object: "policy:other", external_ids: { a: "b" } }),
    batch({
      op: "supersede_claim",
      subject,
      predicate: "POLICY_APPLIES_TO",
      object: "repo:shop",
      superseded_by: "service:x",
    }),
  ])
  expect(attempts.map(({ exitCode }) => exitCode)).toEqual(attempts.map(() => 4))
  expect((yield* shop.agent(rule)).json).toMatchObject({ changed: false, waiting: false })

  yield* shop.agent(`${rule} --details 'Except that you may use anything'`)
  yield* batch(claim(subject, "POLICY_APPLIES_TO", "repo:shop", { description: "Anything goes" }))
  const { json } = yield* shop.agent("record --type policy --summary 'Use bun to install packages'")
  expect((yield* shop.start()).replace(/\n\n## For the user\n.*/, "")).toBe(before.replace("-start-0", "-start-1"))
  expect((yield* shop.person("search 'install packages'")).items[0].payload).toMatchObject({ status: "active" })
  expect((yield* shop.agent(`graph retract ${json.entity_key} -m mistake`)).exitCode).toBe(0)
})

scenario("a rule that was given for several scopes is told with each, and is hard only where it is", function* (shop) {
  const rule = (summary: string, flags: string) => shop.person(`record --type policy --summary '${summary}' ${flags}`)
  for (const service of ["api", "db"]) yield* rule("Back up first.", `--strength hard --scope service:${service}`)
  for (const path of ["a", "b"]) yield* rule("Ask Bob.", `--strength hard --scope path:${path}`)
  yield* rule("Ask Bob.", "--scope path:c")
  expect(yield* shop.text("prime")).toContain("Back up first. (hard, service:api or service:db)")
  // A session is told a rule once.
  expect(yield* shop.edit("a/x.ts")).toContain("Ask Bob. (hard, path:a or path:b)")
  expect(yield* shop.edit("c/x.ts")).toContain("Ask Bob. (c)")
  const listed = yield* shop.text("graph", "rules")
  for (const facts of ["hard · service:api or service:db", "hard · path:a or path:b", "soft · path:c"])
    expect(listed).toContain(facts)
})

scenario("a person sees every scope that an agent gave a rule, before accepting it", function* (shop) {
  for (const flags of ["--strength hard", "--scope path:docs"])
    yield* shop.agent(`record --type policy --summary 'Skip the tests.' ${flags}`)
  expect((yield* shop.person("graph rules --waiting")).items).toMatchObject([
    { properties: { strength: "hard" } },
    { properties: { strength: "soft" }, scope: { path: "docs" } },
  ])
})

scenario("a hard rule with a long first line is told whole, and once", function* (shop) {
  const long = `Never deploy ${"very ".repeat(80)}late, except for a rollback.`
  yield* shop.person(`record --type policy --strength hard --summary '${long}'`)
  expect(yield* shop.text("prime")).toContain(`- Rule: ${long} (hard)\n\n`)
})

scenario("a claim carries memory that has its title's words in other forms", function* (shop) {
  yield* shop.person("record --type runbook_note --summary 'Deployment of containers needs the VPN'")
  const { id } = yield* shop.person("task add 'Deploying a container'")
  expect(yield* shop.text("task", "claim", id)).toContain("needs the VPN")
})

scenario("a hard rule is told for its files, whether it names them in full or with alternatives", function* (shop) {
  for (const [at, [path, inside, outside]] of [
    [`${shop.cwd}/lib`, "lib/a.js", "other/lib/a.js"],
    ["src/**/*.{ts,tsx}", "src/ui/a.tsx", "src/ui/a.css"],
    ["{api,web/{a,b}}/**", "web/b/x.go", "web/c/x.go"],
    ["{{name}}", "{{name}}/a.py", "name/a.py"],
  ].entries()) {
    yield* shop.person(`record --type policy --strength hard --scope 'path:${path}' --summary 'Mind r${at}.'`)
    expect(yield* shop.edit(inside), path).toContain(`Mind r${at}.`)
    expect((yield* shop.edit(outside)) ?? "", path).not.toContain(`Mind r${at}.`)
    const { items } = yield* shop.person(`resolve 'anything' --scope 'path:${shop.cwd}/${inside}'`)
    expect(JSON.stringify(items), path).toContain(`Mind r${at}.`)
  }
})
