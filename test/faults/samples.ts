// One invocation of each command that writes, and of each reader that needs arguments.
//   args      what follows the command's name; CAPITALS are ids from the scene or from `given`
//   given     command lines to run first, or functions, which may give further ids
//   exit      where it is not 0: the command gets as far as its transaction and is refused there
//   writes    it is declared to read, and writes files all the same
//   idle      it changes nothing that is stored
//   optional  it goes on without what it could not write
//   diagnoses it tries a write, and its answer names the fault
//   waits     it does nothing while its grant lies in the future
//   judgedBy  a second run ends elsewhere than one whole run, in its log or its files, so these answers must agree,
//             after `finishedBy` if there is one
import { once } from "node:events"
import { createServer } from "node:http"
import { onTestFinished } from "vitest"
import { TOKEN as GITHUB_TOKEN, startGitHub } from "../task/github-server.ts"
import { EMAIL, startProviders, TOKEN } from "../team/providers.ts"
import { makeMachine } from "./machine.ts"
import { WAREHOUSE } from "./scene.ts"

const server = async () => {
  const remote = makeMachine()
  await remote.orlop("project create shop --use")
  await remote.orlop("record --type decision --summary 'Money is in cents' --rationale 'Floats drift'")
  const { key } = await remote.orlop("key create dev --role write --all-projects")
  const { child, printed, done } = remote.start("serve --port 0", { killAfterMs: 3_600_000 })
  onTestFinished(async () => {
    child.kill("SIGKILL")
    await done
    remote.remove()
  })
  for (;;) {
    const url = /http:\/\/127\.0\.0\.1:\d+/.exec(printed.stdout + printed.stderr)?.[0]
    if (url) return { SERVER: url, SECRET: key }
    if (child.exitCode !== null) throw new Error(printed.stderr)
    await new Promise((resolve) => setTimeout(resolve, 20))
  }
}
const KEY = "--url SERVER --api-key SECRET"
const onCloud = [server, `cloud login ${KEY}`]

/** Inside `.git`, so that it is put back with the rest and is no part of the state. */
const gitRemote = ({ shell }) =>
  void shell("git init -q --bare --template= disk/shop/.git/remote; git -C disk/shop remote add origin .git/remote")
const otherClone = async ({ orlop, folder }) => {
  for (const line of ["sync init --yes", "task note shop-3 Theirs"])
    await orlop(line, { env: { ORLOP_HOME: `${folder}/shop/.git/other` } })
  await orlop("sync", { env: { ORLOP_HOME: `${folder}/shop/.git/other` } })
}
const inStep = [
  ["status", ({ sync }) => sync?.unsent],
  ["task log shop-3", ({ events }) => events.map(({ data }) => data.text)],
]

const github = async ({ orlop }) => {
  const mock = await startGitHub()
  for (const title of ["Refunds", "Coupons"]) mock.open({ title, labels: ["agent"] })
  mock.comment(1, "Soon, please")
  await orlop(`config set task.github.api_url ${mock.url}`)
}

const priceTable = async ({ orlop }) => {
  const model = { id: "claude-sonnet-4", match: { starts_with: "claude-sonnet-4" }, prices: { input_mtok: 9 } }
  const table = JSON.stringify([{ id: "anthropic", model_match: { contains: "claude" }, models: [model] }])
  const mock = createServer((_, response) => response.end(table))
  await once(mock.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => mock.close().closeAllConnections())
  await orlop(`config set prices_url http://127.0.0.1:${mock.address().port}`)
}

const providers = async ({ orlop }) => {
  const { url } = await startProviders()
  await orlop(`config set task.github.api_url ${url}/github`)
  await orlop(`config set linear.api_url ${url}/linear`)
  return { SITE: url }
}

const account = (name: string) => {
  const args = /jira|confluence/.test(name) ? `--url SITE --email ${EMAIL}` : ""
  const login = async ({ orlop }, { SITE }) =>
    void (await orlop(`${name} login ${args.replace("SITE", SITE)}`, { stdin: TOKEN }))
  return {
    [`${name} login`]: { args, stdin: TOKEN, given: [providers] },
    [`${name} logout`]: { given: [providers, login] },
    ...(name === "github"
      ? { "auth logout": { given: [providers, login] } }
      : { [`${name} select`]: { args: "OPS", given: [providers, login] } }),
  }
}

const taking =
  (name: string, line: string, pick) =>
  async ({ orlop }) => ({ [name]: pick(await orlop(line)) })

const exported = async ({ run, write }) => write("tasks.json", (await run("task export")).stdout)
const finishedOnBranch = async ({ orlop, shell }) => {
  const { workspace } = await orlop("task workspace add shop-3")
  shell(
    `cd "$1" && echo receipt > receipt.txt && git add . && git -c user.name=dev -c user.email=dev@example.com commit -qm Print`,
    workspace,
  )
  await orlop("task done shop-3")
}
const committed = taking("MUTATION", "graph mutate --file batch.json", (answer) => answer.mutation_id)
const proposed = ["engine autonomy mode supervised", "engine run --once"]
const ENROLL = `${WAREHOUSE} --strategy warehouse.reserve-maintainer --instantiate-goal-templates`
const noGoal = "engine goals abandon goal-1"
/** The engine never repeats an action that may have happened. It looks for the effect, and tries anew after an hour. */
const engineLater = async ({ orlop }) => {
  await orlop("engine autonomy mode delegated")
  for (const hours of [2, 4, 6]) await orlop("engine run --once", { fault: { clockMs: hours * 3_600_000 } })
}
const idleAgent = `config set engine.agents '{"idle":{"command":["true"]}}'`
const RUN = "shop-3 --agent idle --max-usd 1 --yes"
const WORLD = "engine world observe"
const crates = [[WORLD, ({ observations }) => observations.map(({ property, value }) => [property, value])]]
const corpus = [
  "trace query 'select session_id, count(*), md5(string_agg(message order by uuid)) from steps group by 1 order by 1'",
]
const embedded = [
  [
    "trace search database --mode vector -k 1000",
    (hits) => hits.map(({ session_id, step_id }) => `${session_id} ${step_id}`).sort(),
  ],
]
// The daemon reads transcripts in its own time, so none is left for it.
const stays = { given: ["trace materialize"], until: /http:\/\//, idle: true, optional: true }
const daemon = { given: stays.given, args: "--port 0", idle: true, after: "daemon stop" }
const call = { name: "task_add", arguments: { title: "From an agent" } }

export const samples = {
  "task actors set": "ada --can rust",
  "task add": "Refunds --criterion Works --after shop-1 --label money",
  "task apply": "plan.yaml",
  "task bind": "shop-3 acme/shop#1",
  "task cancel": "shop-2 -m Dropped",
  "task check": "shop-1 0 --as ada",
  "task claim": "--next --as bo",
  "task criteria add": "shop-3 Fits",
  "task criteria edit": "shop-1 0 Exact --as ada -m Clearer",
  "task criteria rm": "shop-2 0 -m Needless",
  "task criteria trust": { args: "shop-2 --write", given: [({ shell }) => void shell("rm -rf disk/orlop/trust*")] },
  "task dep": "shop-3 shop-2",
  "task done": { args: "shop-1 --as ada", given: ["task check shop-1 0 --as ada"] },
  "task edit": "shop-3 --title Receipts --priority 1",
  "task forget": "shop-3 --force -m Private",
  "task evidence": "shop-1 https://example.com/1 --as ada",
  "task import": { args: "tasks.json --project other", given: [exported] },
  "task inbox": "--as bo --ack 5",
  "task land": { args: "shop-3", given: [finishedOnBranch] },
  "task link": "shop-3 shop-1 --type related",
  "task note": "shop-1 Nearly --as ada",
  "task release": "shop-1 --as ada",
  "task reopen": { args: "shop-3 -m Back", given: ["task cancel shop-3 -m Dropped"] },
  "task review": { args: "shop-1 --as ada", given: ["task check shop-1 0 --as ada"] },
  "task session add": "shop-1 5f066051-0d37-4c5f-ad4b-490b84b1ef7a",
  "task sync": { args: "--pull agent --repo acme/shop", env: { GITHUB_TOKEN }, given: [github] },
  "task sync accept": {
    args: "shop-3 -m Theirs",
    env: { GITHUB_TOKEN },
    given: [github, "task bind shop-3 acme/shop#1"],
  },
  "task unbind": { args: "shop-3", given: ["task bind shop-3 acme/shop#1"] },
  "task undep": "shop-2 shop-1 -m Independent",
  "task unevidence": {
    args: "shop-3 https://example.com/1 -m Wrong",
    given: ["task evidence shop-3 https://example.com/1"],
  },
  "task unlink": { args: "shop-3 shop-1 --type related", given: ["task link shop-3 shop-1 --type related"] },
  "task workspace add": "shop-3",
  "task workspace release": { args: "shop-3", given: ["task workspace add shop-3"] },
  "task branch": "shop-1",
  "task cost": "shop-1",
  "task criteria list": "shop-1",
  "task diff": { args: "shop-3", given: [finishedOnBranch] },
  "task show": "shop-1",
  "task workspace show": { args: "shop-3", given: ["task workspace add shop-3"] },

  record: "--type decision --summary 'Money is in cents' --rationale 'Floats drift'",
  "graph accept": {
    args: "--all",
    given: [
      async ({ orlop }) =>
        void (await orlop("record --type policy --summary 'Sign releases'", { env: { CODEX_THREAD_ID: "t1" } })),
    ],
  },
  "graph bulk apply": { args: "--file batch.json --chunk-size 1 --manifest done.json", judgedBy: ["graph status"] },
  "graph commit": { args: "PLAN", given: [taking("PLAN", "graph propose --file batch.json", (plan) => plan.plan_id)] },
  "graph export": { args: "memory.json", writes: true },
  "graph forget": "ENTITY --force -m Private",
  "graph import": { args: "memory.json --yes --project other", given: ["graph export memory.json"] },
  "graph inbox add": "--summary 'Uploads may be slow'",
  "graph inbox apply": "ITEM",
  "graph inbox claim": "ITEM",
  "graph inbox close": "ITEM --reason Stale",
  "graph inbox mark-applied": { args: "ITEM --mutation MUTATION", given: [committed] },
  "graph inbox mark-rejected": "ITEM --reason Wrong",
  "graph mutate": "--file batch.json",
  "graph nudge": { args: "--event test_failed --session one --query 'connect ECONNREFUSED'", optional: true },
  "graph propose": "--file batch.json",
  "graph repair": { args: "--all --yes", idle: true },
  "graph retract": "CLAIM -m Wrong",
  "graph inbox show": "ITEM",
  "graph neighborhood": "ENTITY",
  "graph read": "--subgraph debugging --view prior_occurrences --query ECONNREFUSED",
  "graph search-entities": "database",
  resolve: "'connect ECONNREFUSED'",
  search: "database",

  digest: { optional: true, judgedBy: corpus },
  learn: { judgedBy: [...corpus, "learn list"] },
  "learn accept": "LESSON",
  "learn forget": "LESSON --force -m Private",
  "learn patch": { args: "--write", given: ["learn accept LESSON"] },
  "learn reject": "LESSON --reason Wrong",
  "learn review": { exit: 2 },
  "learn stats": { given: ["trace materialize"] },
  why: "HEAD",
  "trace analyze": { args: "--structural-only", given: ["trace embed --all", "trace materialize"] },
  "trace convert": {
    args: "../claude/projects/-srv-bookshop/5f066051-0d37-4c5f-ad4b-490b84b1ef7a.jsonl --trajectory-out converted.json",
    writes: true,
  },
  "trace cron run": { args: "materialize", judgedBy: corpus },
  "trace ddl": { args: "s3://bucket/orlop", idle: true },
  "trace embed": { args: "--all", judgedBy: embedded },
  "trace export": { args: "5f066051 --out exported", given: ["trace materialize"], writes: true },
  "trace forget": { args: "5f066051 --force -m Private", judgedBy: corpus },
  "trace import": { args: "trajectory.json", judgedBy: corpus },
  "trace materialize": { judgedBy: corpus },
  "trace prices": {
    args: "--update --no-refresh",
    given: ["trace materialize", priceTable],
    judgedBy: ["trace prices"],
  },
  "trace publish": "published",
  "trace statusline": { stdin: "{}", optional: true, judgedBy: corpus },
  "trace query": "'select count(*) from steps'",
  "trace search": "database --mode lexical",
  "trace resume": "5f066051",
  "trace show": "5f066051",
  "trace validate": "trajectory.json",

  "engine autonomy attempts close": { args: "attempt-1", exit: 3 },
  "engine autonomy disable": { args: "enrollment-1", given: [noGoal, `engine autonomy enroll ${ENROLL}`] },
  "engine autonomy enroll": { args: ENROLL, given: [noGoal] },
  "engine autonomy mode": "delegated",
  "engine autonomy proposals approve": {
    args: "proposal-1",
    given: proposed,
    waits: true,
    finishedBy: engineLater,
    judgedBy: crates,
  },
  "engine autonomy proposals reject": { args: "proposal-1", given: proposed },
  "engine goals abandon": "goal-1",
  "engine learning correct":
    "--goal goal-1 --preference engine.reference-world.preference.reserve-target-band/v1 --value 6",
  "engine learning rollback": { args: "--candidate candidate-1", exit: 3 },
  "engine plugins init": "depot",
  "engine plugins test": { args: "depot", given: ["engine plugins init depot"], idle: true },
  "engine routines approve": { args: "routine-1", exit: 3 },
  "engine routines reject": { args: "routine-1", exit: 3 },
  "engine routines rollback": { args: "routine-1", exit: 3 },
  "engine run": {
    args: "--once",
    given: ["engine autonomy mode delegated"],
    waits: true,
    finishedBy: engineLater,
    judgedBy: crates,
  },
  run: {
    args: RUN,
    given: [idleAgent],
    judgedBy: [["run report", ({ tasks }) => tasks.map(({ outcome }) => outcome)]],
  },
  "run report": { given: [idleAgent, `run ${RUN}`] },
  "run stop": { given: [idleAgent, `run ${RUN}`], idle: true },
  "engine setup": { args: "--workspace --activate", judgedBy: ["engine autonomy list"] },
  "engine store prune": { idle: true },
  "engine world observe": { judgedBy: crates },
  "engine yolo disable": "",
  "engine yolo enable": "",
  "engine autonomy inspect": { args: "enrollment-1", given: [noGoal, `engine autonomy enroll ${ENROLL}`] },
  "engine autonomy proposals inspect": { args: "proposal-1", given: proposed },
  "engine autonomy strategies inspect": "warehouse.reserve-maintainer",
  "engine goals inspect": "goal-1",
  "engine routines inspect": { args: "routine-1", exit: 3 },

  setup: "--agent claude --agent codex --mcp --yes",
  "skills add": "tidy --write --agent claude",
  "skills install": "orlop-tasks --agent claude",
  "skills remove": { args: "tidy --forget --agent claude", given: ["skills add tidy --write --agent claude"] },
  "skills update": {
    args: "--all --agent claude",
    given: [
      "skills add tidy --write --agent claude",
      ({ shell }) => void shell("for file in disk/orlop/skills/tidy/*; do echo More. >> $file; done"),
    ],
  },
  hook: {
    args: "claude",
    stdin: JSON.stringify({
      hook_event_name: "PostToolUseFailure",
      session_id: "one",
      tool_name: "Bash",
      tool_input: { command: "npm test" },
      error: "Error: connect ECONNREFUSED",
    }),
    optional: true,
  },
  mcp: { stdin: `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: call })}\n`, optional: true },
  serve: { args: "--port 0", ...stays },
  ui: { ...daemon, args: "--no-open", optional: true },
  "daemon restart": { ...daemon, optional: true },
  "daemon run": { args: "--port 0", ...stays },
  "daemon start": { ...daemon, optional: true },
  "daemon stop": { idle: true },

  "project archive": "other",
  "project create": "third --use",
  "project default clear": "",
  "project default set": "other",
  "project rename": "other second",
  "project reset": "shop --confirm",
  "project use": "other",
  use: "other",
  "source add": "repo https://example.com/acme/api",
  "source remove": {
    args: "SOURCE",
    given: [taking("SOURCE", "source add repo https://example.com/acme/api", (added) => added.source.id)],
  },
  "backend use": "memory",
  "config migrate": {
    args: "--write",
    given: [({ write }) => write("../orlop/config.json", { "trace.query_memory_mb": "512" })],
  },
  "config set": "task.require_review true",
  "config unset": "trace.query_memory_mb",
  "config get": "trace.query_memory_mb",
  completions: "bash",
  doctor: { diagnoses: true },
  "backend doctor": { diagnoses: true },
  migrate: { given: [({ shell }) => void shell("rm disk/orlop/orlop.db")] },
  backup: { args: "saved.tgz --overwrite", writes: true },
  restore: {
    args: "saved.tgz --force -m Back",
    given: ["backup saved.tgz", "task add Later", "trace materialize"],
    judgedBy: [...corpus, "task list"],
  },

  "key create": "writer --role write",
  "key rm": "reader",
  login: { args: KEY, given: [server] },
  logout: { given: [server, `login ${KEY}`] },
  sync: { given: [gitRemote, "sync init --yes", otherClone, "task note shop-3 Ours"], judgedBy: inStep },
  "sync init": { args: "--yes", given: [gitRemote], judgedBy: inStep },
  "cloud login": { args: KEY, given: [server] },
  "cloud pull": { given: onCloud },
  "cloud push": { given: onCloud, idle: true },
  "cloud skills sync": { args: "--agent claude", given: onCloud },
  "ledger disconnect": { given: [...onCloud, "ledger use managed --org shop"] },
  "ledger ingest": {
    given: [
      ({ shell }) =>
        void shell("git -C disk/shop -c user.name=dev -c user.email=dev@example.com commit -q --allow-empty -m More"),
    ],
  },
  "ledger pull": "--source shop",
  "ledger sources add": "acme/shop",
  "ledger sources rm": "shop --write",
  "ledger use": { args: "managed --org shop", given: onCloud },
  ...account("github"),
  ...account("linear"),
  ...account("jira"),
  ...account("confluence"),
}

/** Does what a command's sample is `given`, on a machine that holds the scene. Gives the sample and its command line. */
export const readyFor = async (path: string, machine, sceneIds, listed = samples[path]) => {
  const sample = typeof listed === "string" ? { args: listed } : (listed ?? {})
  const ids = { ...sceneIds }
  const filled = (line: string) => line.replace(/\b[A-Z]{4,}\b/g, (name) => ids[name] ?? name)
  for (const step of sample.given ?? [])
    Object.assign(ids, typeof step === "string" ? void (await machine.orlop(filled(step))) : await step(machine, ids))
  return { sample, line: filled(`${path} ${sample.args ?? ""}`) }
}
