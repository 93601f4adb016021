import { readdirSync, readFileSync } from "node:fs"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as AST from "effect/SchemaAST"
import {
  accessOf,
  actorField,
  folderField,
  marked,
  operation,
  optional,
  parametersOf,
  pathsMarked,
  Redactor,
  timeField,
} from "../../src/contract/mod.ts"
import { explorerReads } from "../../src/daemon/mod.ts"
import { onThisMachine } from "../../src/harness/mcp/local.ts"
import { toolsOf } from "../../src/harness/mcp/tools.ts"
import { sandboxDenial } from "../../src/harness/sandbox/rules.ts"
import { servedCommands } from "../../src/hosts/node/serving.ts"
import { redactor } from "../../src/platform/mod.ts"
import { denialOf, signedBy, zoneFor } from "../../src/team/mod.ts"
import { withCommands } from "../support/commands.ts"

const everything = await Effect.runPromise(withCommands(servedCommands))
const reachable = everything
  .filter(({ localOnly, access }) => !localOnly || access?.sandbox)
  .sort((a, b) => (a.path < b.path ? -1 : 1))

const MARKS = ["actor", "approval", "secrets", "person", "file", "folder", "report", "repository", "time", "exact"]

const markedIn = ({ input, args }, ...marks) => [
  ...new Set([input, args].flatMap((schema) => pathsMarked(schema, ...marks).map((path) => path.join(".") || "*"))),
]

const rowOf = (each) => {
  const { role, reach } = accessOf(each)
  const { sandbox, explorer, anyRepository } = each.access ?? {}
  const [tool] = toolsOf([each], "all", onThisMachine)
  const marks = MARKS.map((mark) => [mark, markedIn(each, mark).filter((path) => !path.startsWith("shipment."))])
  return [
    `${each.path}: ${each.localOnly ? "not served" : `${role} ${reach}`}`,
    anyRepository && "any repository",
    tool && (each.coreTool ? `core tool(${each.coreTool})` : "tool"),
    sandbox && (sandbox === true ? "sandbox" : `sandbox(${sandbox})`),
    !sandboxDenial(each, {}) && "relay",
    explorer && "explorer",
    ...marks.map(([mark, paths]) => paths.length > 0 && `${mark}(${paths})`),
  ]
    .filter(Boolean)
    .join(", ")
}

it("who may call what is as access.txt says, so a change shows in review", () =>
  expect(`${reachable.map(rowOf).join("\n")}\n`).toMatchFileSnapshot("access.txt"))

/** Every field at any depth, as `[path, description]`. It fails for a mark where no host would find it. */
const fieldsIn = (ast, path = [], within = []) => {
  const unsearched = within.includes(ast) ? [ast] : (ast.indexSignatures ?? []).map(({ type }) => type)
  for (const type of unsearched) expect(pathsMarked({ ast: type }, ...MARKS), path.join(".")).toEqual([])
  if (within.includes(ast)) return []
  const items = [...(ast.elements ?? []), ...(ast.rest ?? [])].map(({ type }) => type)
  const parts = [ast.from ?? [], ast.to ?? [], ast.types ?? [], ast._tag === "Suspend" ? ast.f() : [], items].flat()
  return [
    ...parts.flatMap((part) => fieldsIn(part, path, [...within, ast])),
    ...(ast.propertySignatures ?? []).flatMap((field) => [
      [[...path, field.name].join("."), Option.getOrElse(AST.getDescriptionAnnotation(field), () => "")],
      ...fieldsIn(field.type, [...path, field.name], [...within, ast]),
    ]),
  ]
}

const LOOKS = [
  {
    marks: ["actor", "approval"],
    name: /^(as|by|actor|author|approver)$|_by$/,
    words: /^(who|the actor|act as)\b|approv/,
  },
  {
    marks: ["file", "folder"],
    name: /(^|_)(files?|root|dir|folder|paths?|out)$/,
    words: /^(a|an|the|another)( \S+){0,2} (file|folder)\b/,
  },
  { marks: ["time"], name: /^(since|until|before|defer|as_of)$|_at$/, words: /\b(this|a) (date|time)\b/ },
  { marks: ["secrets"], name: /^raw$/, words: /secrets/ },
  { marks: ["repository"], name: /^(repository|default_for)$/ },
]

/** Fields that look as if they need a mark, and why they do not. One stands for all that is beneath it. */
const HARMLESS = {
  "names someone other than the caller": [
    ...["graph inbox list claimed_by", "key create any_actor", "key create name"],
    ...["task actors set name", "task review to"],
  ],
  "is a record from elsewhere, with its own authors and exact times": [
    ...["ledger ingest events", "ledger pull page", "source add source"],
    ...["task import shipment", "task sync settle comments"],
  ],
  "is matched against the paths that claims are about": [
    "graph nudge other_path",
    "graph nudge path",
    "graph rules path",
  ],
  "is what a lesson says of a command, or a count": ["learn candidates", "learn judgements"],
  "is matched against the links of projects": ["project registry focus"],
  "is opened by the local step alone, on the caller's own machine": [
    ...["ledger ingest repo", "project default clear repo", "project default set repo", "project default show repo"],
    ...["project linked repo", "source add location", "task evidence ref", "task workspace add path"],
  ],
  "only sounds like one": ["task cancel superseded_by", "task evidence sha256", "task log since", "trace usage by"],
}

it("a field that looks like an actor, an approver, a file or a time is marked as one", () => {
  const unmarked = reachable.flatMap((each) =>
    [each.input, each.args]
      .flatMap(({ ast }) => fieldsIn(ast))
      .filter(([path, description]) =>
        LOOKS.some(
          ({ marks, name, words }) =>
            (name.test(path.split(".").at(-1)) || words?.test(description)) &&
            !markedIn(each, ...marks).includes(path) &&
            !markedIn(each, "repository", "report").some((whole) => path.startsWith(`${whole}.`)),
        ),
      )
      .map(([path]) => `${each.path} ${path.replace(/\..*/, "")}`),
  )
  expect([...new Set(unmarked)].sort()).toEqual(Object.values(HARMLESS).flat().sort())
})

it("a core tool shows fields that it has, and every operation that names some is a tool", () => {
  const core = everything.filter(({ coreTool }) => coreTool)
  expect(toolsOf(core, "core", onThisMachine)).toHaveLength(core.length)
  for (const each of core)
    expect(parametersOf(each).map(({ field }) => field)).toEqual(expect.arrayContaining(each.coreTool))
})

it("the explorer's credential opens the reads that its page makes, and no others", () => {
  const folder = new URL("../../src/explorer/", import.meta.url)
  const page = readdirSync(folder, { recursive: true })
    .filter((name) => /\.tsx?$/.test(name))
    .map((name) => readFileSync(new URL(name, folder), "utf8"))
    .join()
  const called = [...page.matchAll(/\b(?:useReads?|read)\(\s*"([a-z -]+)"/g)].map(([, path]) => path)
  const opened = reachable.filter(({ access }) => access?.explorer)
  expect([...opened.map(({ path }) => path), ...Object.keys(explorerReads)].sort()).toEqual([...new Set(called)].sort())
  expect(opened.filter(({ effect }) => effect !== "reads")).toEqual([])
})

const define = (more) =>
  operation({
    path: "task peek",
    description: "look",
    effect: "reads",
    input: Schema.Struct({}),
    output: Schema.Unknown,
    errors: [],
    run: Effect.succeed,
    render: String,
    ...more,
  })
const keyOf = (role, projects) => ({ name: "ada", role, projects, transcripts: true })

it("an operation that says nothing is for an admin of every project, and for no tool or sandbox", () => {
  const silent = define({})
  expect(denialOf(keyOf("write", null), silent)).toBeDefined()
  expect(denialOf(keyOf("admin", ["shop"]), silent)).toBeDefined()
  expect(denialOf(keyOf("admin", null), silent)).toBeUndefined()
  expect(toolsOf([silent], "all", onThisMachine)).toEqual([])
  const served = define({ access: { reach: "project" } })
  expect(toolsOf([served], "core", onThisMachine)).toEqual([])
  expect(sandboxDenial(served, {})).toBeDefined()
})

it("a mark holds under any name, and at any depth", () => {
  const Step = Schema.Struct({
    doer: actorField("who"),
    blessing: marked("approval", optional(Schema.String, "who approved")),
    due: timeField("when"),
    place: folderField("where"),
  })
  const nested = define({
    access: { reach: "project", sandbox: true },
    input: Schema.Struct({ steps: Schema.Array(Step) }),
  })
  expect(signedBy(keyOf("write", null), nested, { steps: [{ doer: "bo" }, { blessing: "bo" }, null] })).toEqual({
    steps: [{ doer: "ada/bo" }, { blessing: "ada" }, null],
  })
  expect(sandboxDenial(nested, { steps: [{ doer: "bo" }] })).toBeUndefined()
  expect(sandboxDenial(nested, { steps: [{}, { place: "/" }] })).toBeDefined()
  expect(zoneFor(nested, { steps: [{}] }, 0)).toBeUndefined()
  expect(zoneFor(nested, { steps: [{ due: "7d" }] }, 0)).toEqual(expect.any(String))
  const [tool] = toolsOf([nested], "all", ({ input, serve }) => ({ schema: input, run: serve }))
  expect(Effect.runSync(Effect.flip(tool.call({ steps: [{ place: "/" }] })))._tag).toBe("usage")
})

it.effect("a write to a project is given no secret, but in a field that is marked exact", () =>
  Effect.gen(function* () {
    const text = `token=ghp_${"a1B2".repeat(9)}`
    const seen = []
    const write = define({
      effect: "destroys",
      access: { reach: "project" },
      input: Schema.Struct({ why: Schema.String, line: marked("exact", Schema.String) }),
      run: (input) => Effect.sync(() => seen.push(input)),
    })
    yield* Effect.provideService(write.call({ why: text, line: text }), Redactor, redactor)
    expect(seen).toEqual([{ why: expect.not.stringContaining("ghp_"), line: text }])
  }),
)
