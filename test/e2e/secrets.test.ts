// Every command, tool and route is run over a home full of secrets, so that a new one cannot forget to redact.

import { readdirSync, readFileSync, statSync } from "node:fs"
import { join } from "node:path"
import { SqlClient } from "@effect/sql/SqlClient"
import { it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as JSONSchema from "effect/JSONSchema"
import { expect } from "vitest"
import { accessOf, parametersOf } from "../../src/contract/mod.ts"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { redactValue } from "../../src/platform/redaction/values.ts"
import { Store } from "../../src/store/mod.ts"
import { routeOf } from "../../src/team/mod.ts"
import { answer } from "../support/cli.ts"
import { allCommands, allSteps } from "../support/commands.ts"
import { makeRepository } from "../support/git.ts"
import { random, redactSecrets } from "../support/secrets.ts"
import { newKey, served } from "../support/server.ts"
import { claude, onMachine, put, sync } from "../trace/fixtures.ts"

const TOKEN = `ghp_${random(36)}`
const PASSWORD = "Tr0ub4dor"
const SECRETS = `${TOKEN} redis-cli -a ${PASSWORD} ping`
/** A part of either counts, in any letter case, as after a cut or in a branch's name. */
const LEAK = new RegExp(`${TOKEN.slice(4, 10)}|${TOKEN.slice(-6)}|${PASSWORD.slice(0, 6)}`, "i")
/** Replaced in the store itself, as if an earlier release had kept the secrets. */
const MARK = "XYZZY"
/** Puts a secret across the places where a line is cut. */
const padded = (text: string) => `Deploy ${text} ${"and so on ".repeat(2)}${text} ${text}`

const plantSecrets = Effect.flatMap(Store, (store) =>
  store.write(
    Effect.gen(function* () {
      const sql = yield* SqlClient
      const columns =
        yield* sql`select t.name as tab, c.name as col from pragma_table_list t, pragma_table_info(t.name) c
        where t.type = 'table' and t.name not like 'sqlite%' and c.type like 'text'`
      for (const { tab, col } of columns)
        yield* sql.unsafe(`update "${tab}" set "${col}" = replace("${col}", ?, ?) where instr("${col}", ?)`, [
          MARK,
          SECRETS,
          MARK,
        ])
    }),
  ),
)

const seed = ({ session, cwd }) =>
  Effect.gen(function* () {
    const [said, stored] = [padded(SECRETS), padded(MARK)]
    for (const name of ["one", "two"]) {
      session(name, [
        claude.user(`No, never do that. ${said}`, { cwd }),
        ...claude.run(`${name}1`, `deploy ${said}`, `Error: \x1b[1m${said}\x1b[0m was refused`, true),
        claude.assistant(`${name}2`, [claude.use(`${name}3`, "Login", { password: PASSWORD })]),
        claude.result(`${name}3`, said),
        { type: "system", subtype: "informational", uuid: `${name}4`, content: said },
        claude.assistant(`${name}5`, [
          { type: "thinking", thinking: said },
          { type: "text", text: said },
        ]),
      ])
    }
    session("one/tool-results/long.txt", said)
    yield* sync()
    const text = ["--body", stored, "--criterion", stored, "--verify", `true ${MARK}`]
    const { id } = yield* answer(["task", "add", stored, ...text])
    for (const argv of [
      ["task", "add", stored],
      ["task", "add", stored, "--after", id],
      ["task", "claim", id],
      ["task", "note", id, `@bo ${stored}`],
      ["record", "--type", "preference", "--summary", "Deploy with care", "--details", stored],
      ["graph", "inbox", "add", "--summary", stored],
      ["learn"],
    ])
      yield* answer(argv)
    const fix = yield* answer(["record", "--type", "fix", "--summary", stored, "--symptom", "Deploy fails"])
    yield* plantSecrets
    return { id, entity: fix.entity_key }
  })

/** Arguments that make a command show stored text. Any other that it requires is given the secrets, for its error. */
const callsOf = (command, { id, entity }): Array<Record<string, unknown>> => {
  const known = { id, session: "one", entity, key: entity, query: "Deploy", task: "Deploy", text: "Deploy" }
  const particular = {
    "task export": [{ format: "plan" }, { format: "markdown" }, {}],
    "task inbox": [{ as: "bo" }],
    "graph export": [
      { file: "-", format: "cypher" },
      { file: "memory.json" },
      { file: "memory.cypher", format: "cypher" },
      { file: "-" },
    ],
    "graph history": [{ entity }],
    "trace export": [{ format: "markdown" }, { out: "md", format: "md" }, { out: "atif" }, {}],
    "trace convert": [{ file: "one.jsonl", trajectory_out: "converted/one.json" }, { file: "one.jsonl" }],
    "trace show": [{ full: true }],
    "trace query": [{ sql: "select upper(message), reasoning[:20] from steps" }, { sql: "from tool_results" }],
  }
  const needed = parametersOf(command).filter(({ required, field }) => required || field === "id")
  const given = Object.fromEntries(
    needed.map(({ field, choices, type, repeated }) => {
      const value = known[field] ?? choices?.[0] ?? (type === "number" ? 0 : SECRETS)
      return [field, repeated ? [value] : value]
    }),
  )
  return (particular[command.path] ?? [{}]).map((more) => ({ ...given, ...more }))
}

const argvOf = (command, args) => [
  ...command.path.split(" "),
  ...parametersOf(command).flatMap(({ field, flags: [flag], positional }) =>
    [args[field] ?? []]
      .flat()
      .flatMap((value) => (positional ? [`${value}`] : value === true ? [flag] : [flag, `${value}`])),
  ),
]

/** Those that read come first, and then those of the tracker that write, since they answer with the task. */
const walked = Effect.map(allCommands, (all) => [
  ...all.filter(({ effect, staysUp }) => effect === "reads" && !staysUp),
  ...all.filter(({ effect, path }) => effect === "writes" && /^(?:task |learn$|digest|graph nudge)/.test(path)),
])

const filesUnder = (folder: string) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile() && !/\/\.git\/|one\.jsonl$/.test(path))

const AGENT = { CLAUDE_CODE_SESSION_ID: "agent", CLAUDECODE: "1" }

it.scoped(
  "no command prints a secret, or writes one to an export",
  onMachine(function* (machine) {
    makeRepository(machine.cwd)
    const ids = yield* seed(machine)
    put(join(machine.cwd, "one.jsonl"), [claude.user(SECRETS), claude.assistant("m", SECRETS)])
    const redacting = new Set()
    for (const command of (yield* walked).filter(({ path }) => path !== "backup")) {
      for (const argv of callsOf(command, ids).map((args) => argvOf(command, args))) {
        for (const mode of [["--json"], ["--verbose"]]) {
          const { stdout, stderr } = yield* runCli([...mode, ...argv], { env: AGENT })
          expect(stdout + stderr, argv.join(" ")).not.toMatch(LEAK)
          if (stdout.includes("[redacted]")) redacting.add(command.path)
        }
      }
    }
    expect([...redacting]).toEqual(
      expect.arrayContaining([
        ...["prime", "search", "digest", "graph export", "graph inbox list", "graph neighborhood"],
        ...["show", "list", "ready", "board", "log", "export", "inbox", "note", "criteria trust"].map(
          (verb) => `task ${verb}`,
        ),
        ...["show", "list", "search", "failures", "query", "export", "convert"].map((verb) => `trace ${verb}`),
      ]),
    )
    const files = filesUnder(machine.cwd)
    expect(files.map((path) => path.slice(machine.cwd.length))).toEqual(
      expect.arrayContaining(["/memory.json", "/md/session.md", "/atif/tool-results/long.txt", "/converted/one.json"]),
    )
    for (const file of files) expect(readFileSync(file, "utf8"), file).not.toMatch(LEAK)

    const stdin = JSON.stringify({ hook_event_name: "SessionStart", session_id: "new", cwd: machine.cwd })
    const { stdout } = yield* runCli(["hook", "claude"], { stdin })
    expect(stdout).toContain("[redacted]")
    expect(stdout).not.toMatch(LEAK)
  }),
  60_000,
)

it.scoped(
  "no route and no tool answers with a secret, whatever it is asked",
  onMachine(function* (machine) {
    const ids = yield* seed(machine)
    const key = yield* newKey("root", "--role", "admin", "--transcripts")
    const { call } = yield* served()
    const tool = (name: string, args) =>
      call("mcp?tools=all&as=ada", {
        key,
        body: { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } },
      })
    let redacted = 0
    for (const command of (yield* walked).filter(({ localOnly }) => !localOnly)) {
      for (const { file: _, ...body } of callsOf(command, ids)) {
        // The caller's machine is told what to run, which a tool never is.
        const overHttp = command.unredacted?.commands ? [] : [yield* call(routeOf(command.path), { key, body })]
        for (const { json } of [...overHttp, yield* tool(command.path.replace(/[ -]/g, "_"), body)]) {
          expect(JSON.stringify(json), command.path).not.toMatch(LEAK)
          redacted += Number(JSON.stringify(json).includes("[redacted]"))
        }
      }
    }
    expect(redacted).toBeGreaterThan(50)

    const body = { sql: "select message from steps", raw: true }
    expect(yield* call(routeOf("trace query"), { key, body })).toMatchObject({ status: 403 })
    expect((yield* tool("trace_query", body)).json.result).toMatchObject({ isError: true })
  }),
  60_000,
)

it.scoped(
  "a task that an earlier release stored with secrets is the same after an export comes back",
  onMachine(function* ({ cwd }) {
    yield* answer(["task", "add", MARK, "--body", MARK, "--verify", `true ${MARK}`])
    yield* plantSecrets
    const exported = (format: string) =>
      Effect.map(runCli(["task", "export", "--format", format]), ({ stdout }) => put(join(cwd, format), stdout))
    expect(yield* answer(["task", "import", yield* exported("jsonl")])).toMatchObject({ unchanged: 1 })
    expect(yield* answer(["task", "apply", yield* exported("plan")])).toMatchObject({ created: [], updated: [] })
  }),
)

it.effect("only these fields are declared to leave unredacted, and no tool shows a secret in one", () =>
  Effect.gen(function* () {
    const declaring = [...(yield* allCommands), ...(yield* allSteps)].filter((each) => each.unredacted)
    expect(Object.fromEntries(declaring.map(({ path, unredacted }) => [path, Object.keys(unredacted)]))).toEqual({
      "cloud skills list": ["skills"],
      "graph export": ["cypher"],
      "graph forget": ["erased_texts"],
      "key create": ["key"],
      "learn forget": ["erased_texts"],
      "ledger sources add": ["secret"],
      "project reset": ["erased_texts"],
      "task criteria commands": ["command"],
      "task criteria trust": ["command"],
      "task diff": ["patch"],
      "task done": ["commands"],
      "task export": ["export"],
      "task forget": ["erased_texts"],
      "task review": ["commands"],
      "trace convert": ["markdown"],
      "trace query": ["rows"],
      ui: ["url"],
      "trace export": ["markdown"],
    })
    for (const each of declaring.filter(({ unredacted }) => unredacted.key ?? unredacted.secret))
      expect(accessOf(each).role).toBe("admin")
  }),
)

it.effect("no field of an answer is named like a secret, unless it is one or holds no text", () =>
  Effect.gen(function* () {
    const isTelling = (name: string) => redactValue({ [name]: random(24) }, redactSecrets)[name] === "[redacted]"
    const telling = (yield* allCommands).flatMap(({ path, output }) =>
      [
        ...new Set(
          JSON.stringify(JSONSchema.make(output)).match(
            /(?<=")\w+(?=":\{(?!"type":"(?:number|integer|boolean|object)"))/g,
          ),
        ),
      ]
        .filter(isTelling)
        .map((name) => `${path}: ${name}`),
    )
    // A ledger's cursor is all digits, which no token is.
    expect(telling).toEqual(["ledger pull: token", "ledger query: token", "ledger sources add: secret"])
  }),
)
