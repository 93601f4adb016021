import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as TestClock from "effect/TestClock"
import { layerTest, runCli } from "../../../src/hosts/testing/mod.ts"
import { sandbox } from "../../support/binary.ts"
import { answer, argvOf, orlop } from "../../support/cli.ts"
import { chatReply, chooseServer, errorReply, modelServer } from "../../support/model-server.ts"
import { addSessions, answerTo, CORRECTED, inputOf, labeller, rows, stageOf, writeSession } from "./support.ts"

const STAGES = ["classify", "trajectory", "conflicts", "friction", "perceived"]
const only = (stage) => STAGES.filter((each) => each !== stage).map((each) => `--skip-${each}`)
const analyze = (...flags) => orlop(["trace", "analyze", "--llm-only", "--no-dry-run", ...flags])
const numbered = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`s${at}`, [`Task ${at}`, ...CORRECTED.slice(1)]]))

const scenario = (name, sessions, respond, body) =>
  it.scoped(name, () =>
    Effect.gen(function* () {
      const server = yield* modelServer(respond)
      yield* addSessions(sessions)
      yield* chooseServer("model", server)
      yield* answer(["config", "set", "prices", '{"local":{"input":10,"output":10}}'])
      yield* Effect.gen(() => body(server))
    }).pipe(Effect.provide(layerTest())),
  )

scenario(
  "a dry run sends nothing, and plans the calls that a real run makes",
  { one: CORRECTED },
  labeller,
  function* ({ requests }) {
    const plan = yield* answer(["trace", "analyze"])
    expect(requests).toEqual([])
    expect(plan.model_stages[0]).toMatchObject({ pipeline: "classify", candidates: 1, estimated_output_tokens: 300 })
    for (const { estimated_input_tokens, estimated_output_tokens, estimated_cost_usd } of plan.model_stages) {
      expect(estimated_cost_usd).toBeCloseTo((estimated_input_tokens + estimated_output_tokens) / 1e5, 8)
    }
    const { stdout } = yield* runCli(["trace", "analyze", "--limit", "3", "--format", "table"])
    expect(stdout).toContain("nothing was sent")

    const suggested = (yield* runCli(["trace", "analyze", "--llm-only", "--format", "table"])).stdout.split("next: ")[1]
    const run = yield* answer(argvOf(suggested))
    expect(run.model_stages.map(({ llm_calls }) => llm_calls)).toEqual(
      plan.model_stages.map(({ llm_calls }) => llm_calls),
    )
    expect(run.llm_spent_usd).toBeCloseTo(requests.length * 0.0012)
  },
)

scenario(
  "every stage fills its view, and a quote that nobody said is not stored",
  { one: CORRECTED },
  labeller,
  function* () {
    expect((yield* analyze()).exitCode).toBe(0)
    expect(yield* rows("from session_classifications")).toMatchObject([
      { session_id: "one", goal: "Add a cache", autonomy: "assisted", classified_at: "2026-01-15T12:00:00.000Z" },
    ])
    expect((yield* rows("from sentiment_arc('one')")).map(({ delta }) => delta)).toEqual([null, -1, -1, -1])
    expect(yield* rows("from conflicts_over_time(null)")).toMatchObject([
      { turn_a_uuid: "one-1", turn_b_uuid: "one-2" },
    ])
    expect(yield* rows("select uuid, label, source from user_friction order by ts")).toEqual([
      { uuid: "one-0", label: "none", source: "llm" },
      { uuid: "one-2", label: "correction", source: "regex" },
    ])
    expect(yield* rows("from perceived_errors")).toMatchObject([{ turn_uuid: "one-2", evidence: "use a plain map" }])
  },
)

const wording = (request, earlier) => {
  const [error] = answerTo(request).errors
  const confidence = inputOf(request).includes("Task 0") ? 0.5 : 0.9
  return chatReply({ errors: [{ ...error, confidence, agent_error_summary: `Chose Redis, take ${earlier}.` }] })
}

scenario(
  "a sure perceived error becomes a lesson to review, once, however it is worded later",
  numbered(2),
  wording,
  function* () {
    const learned = Effect.map(answer(["learn", "--all"]), ({ lessons }) => lessons)
    expect(yield* learned).toEqual([])
    yield* analyze(...only("perceived"))
    const summary = expect.stringMatching(
      /^Avoid this mistake: Chose Redis, take \d\. The user said: "use a plain map"$/,
    )
    expect(yield* learned).toMatchObject([{ summary, status: "waiting", sessions: ["s1"] }])
    yield* addSessions({ s1: ["Thanks", "Welcome."] }, { from: 4 })
    expect((yield* analyze(...only("perceived"))).json.model_stages[0].llm_calls).toBe(1)
    expect(yield* learned).toEqual([])
  },
)

const SECRET = `ghp_${"aB3xK9mQ2".repeat(4)}`
const leaky = [
  `My token is ${SECRET}`,
  { command: `${"x".repeat(370)} ${SECRET}\nDB_PASSWORD=hunter2hunter2`, output: `got ${SECRET}` },
  `No, use ${SECRET}`,
  { command: "set -e\nDB_PASSWORD=hunter2hunter2 make", output: "ok" },
]

scenario(
  "a planted secret reaches neither the server nor the labels, whole or cut",
  { leaky },
  labeller,
  function* ({ requests }) {
    yield* analyze()
    expect(new Set(requests.map(stageOf)).size).toBe(5)
    const seen = JSON.stringify([requests, yield* rows("from user_friction")])
    expect(seen).toContain("DB_PASSWORD")
    expect(seen).not.toMatch(/aB3xK9|hunter2/)
  },
)

scenario(
  "nothing is paid for twice, and a session that grows pays only for what changed",
  { one: CORRECTED },
  labeller,
  function* ({ requests }) {
    yield* analyze()
    requests.length = 0
    yield* answer(["trace", "materialize", "--force"])
    yield* analyze()
    expect(requests).toEqual([])

    yield* addSessions({ one: ["Now add a test", "Added."] }, { from: 4 })
    yield* analyze()
    expect(requests.map(stageOf).sort()).toEqual(STAGES.toSorted())
    expect(inputOf(requests.find((each) => stageOf(each) === "trajectory"))).toMatch(/\[judge turns 5, 6\]$/)
    expect(yield* rows("select count(*) as n from session_classifications")).toEqual([{ n: 1 }])
  },
)

for (const concurrency of [1, 64]) {
  // The server bills all that it may: a token for each character, and the whole output limit.
  const greedy = (request) =>
    chatReply(answerTo(request), { input: inputOf(request).length, output: request.body.max_tokens })
  scenario(
    `spend stays under the ceiling at concurrency ${concurrency}, and the rest is done later`,
    numbered(6),
    greedy,
    function* ({ requests }) {
      yield* answer(["config", "set", "model.concurrency", String(concurrency)])
      const { exitCode, json } = yield* analyze("--max-cost-usd", "0.7")
      const billed = requests.reduce((sum, each) => sum + (inputOf(each).length + each.body.max_tokens) / 1e5, 0)
      expect([exitCode, json.budget_exhausted]).toEqual([5, true])
      expect(billed).toBeLessThanOrEqual(0.7)
      expect(billed).toBeGreaterThan(0.6)
      expect(json.llm_spent_usd).toBeCloseTo(billed)
      expect((yield* analyze()).exitCode).toBe(0)
      expect(requests).toHaveLength(30)
    },
  )
}

scenario("a stage that the ceiling starves says so on the third run", { one: CORRECTED }, labeller, function* () {
  const runs = yield* Effect.replicateEffect(analyze("--max-cost-usd", "0", ...only("classify")), 3)
  expect(runs.map(({ json }) => json.problems.length)).toEqual([0, 0, 1])
})

scenario("caps and the window take the newest sessions", numbered(4), labeller, function* () {
  const classified = Effect.map(rows("from session_goals order by 1"), (all) => all.map(({ session_id }) => session_id))
  expect((yield* analyze("--since-days", "2")).json.model_stages[0].candidates).toBe(0)
  const { json } = yield* analyze("--max-sessions", "1", "--limit", "2", ...only("classify"))
  expect(json.model_stages).toMatchObject([{ candidates: 4, capped_candidates: 1 }])
  expect(yield* classified).toEqual(["s3"])
  yield* analyze("--limit", "2", ...only("classify"))
  expect(yield* classified).toEqual(["s1", "s2", "s3"])
})

const unreliable = (request, earlier) => {
  if (earlier === 0) return errorReply(429)
  if (inputOf(request).includes("Task 0")) return chatReply("{ not json")
  return inputOf(request).includes("Task 1") ? chatReply("", { refusal: "No." }) : labeller(request)
}

scenario(
  "a malformed answer costs its item only and is retried ever later; a refusal is final",
  numbered(3),
  unreliable,
  function* ({ requests }) {
    const classify = (...flags) => analyze(...only("classify"), ...flags)
    expect(yield* classify()).toMatchObject({ exitCode: 5, json: { model_stages: [{ sessions_failed: 1 }] } })
    expect(yield* rows("select session_id, goal from session_goals order by 1")).toEqual([
      { session_id: "s1", goal: "[refused]" },
      { session_id: "s2", goal: "Add a cache" },
    ])
    const callsAfter = (minutes, ...flags) =>
      Effect.gen(function* () {
        requests.length = 1
        yield* TestClock.adjust(minutes * 60_000)
        yield* classify(...flags)
        return requests.length - 1
      })
    expect(yield* Effect.forEach([1, 1, 3, 1, 8, 16, 600], (minutes) => callsAfter(minutes))).toEqual([
      0, 1, 0, 1, 1, 1, 0,
    ])
    expect(yield* callsAfter(0, "--retry-failed")).toBe(1)
  },
)

const forgetful = (request) => chatReply({ turns: answerTo(request).turns.slice(0, 1) })

scenario(
  "pairs that the model leaves out are asked for once more, then stored as unjudged",
  { one: CORRECTED },
  forgetful,
  function* ({ requests }) {
    yield* analyze(...only("trajectory"))
    expect(requests).toHaveLength(2)
    expect((yield* rows("from sentiment_arc('one')")).map(({ confidence }) => confidence)).toEqual([0.5, 0.5, 0, 0])
  },
)

scenario(
  "a bad key stops the run at once, and marks nothing as failed",
  numbered(4),
  () => errorReply(401),
  function* ({ requests }) {
    yield* answer(["config", "set", "model.concurrency", "1"])
    expect(yield* analyze()).toMatchObject({ exitCode: 78, json: { error: "model_misconfigured" } })
    expect(requests).toHaveLength(1)
    expect((yield* answer(["trace", "analyze"])).model_stages[0]).toMatchObject({ candidates: 4, sessions_deferred: 0 })
  },
)

scenario("the nightly lane runs the model stages", { one: CORRECTED }, labeller, function* () {
  expect(yield* answer(["trace", "cron", "run", "llm"])).toMatchObject({ outcome: "ran", note: "5 answers for $0.01" })
})

it.scoped("with no model, or none with a price, the rules still run and a real run says what it needs", () =>
  Effect.gen(function* () {
    yield* addSessions({ one: [...CORRECTED, "Run it", { command: "make", output: "no", failed: true }, "why?"] })
    expect(yield* analyze()).toMatchObject({ exitCode: 78, json: { error: "model_not_set" } })
    expect((yield* rows("from user_friction order by ts")).map(({ label }) => label)).toEqual([
      "correction",
      "confusion",
    ])
    expect((yield* answer(["trace", "cron", "run", "llm"])).outcome).toBe("skipped")
    expect((yield* orlop(["trace", "analyze", "--llm-only", "--structural-only"])).exitCode).toBe(64)

    // This address reaches our own server, but is not spelled as loopback is.
    const server = yield* modelServer(labeller)
    yield* chooseServer("model", { url: server.url.replace("127.0.0.1", "[::ffff:127.0.0.1]") }, "mine")
    yield* answer(["config", "set", "model.api_key", "unused"])
    expect(yield* analyze()).toMatchObject({ exitCode: 78, json: { error: "model_unpriced" } })
    expect(server.requests).toEqual([])
  }).pipe(Effect.provide(layerTest())),
)

it.scopedLive("after a kill, a run asks only for what had not been answered", () =>
  Effect.gen(function* () {
    let hang = () => {}
    const reached = new Promise((resolve) => {
      hang = () => new Promise(() => resolve())
    })
    const { url, requests } = yield* modelServer((request, earlier) => (earlier === 7 ? hang() : labeller(request)))
    yield* Effect.promise(async () => {
      const box = sandbox({ ORLOP_MODEL_BASE_URL: url, ORLOP_MODEL_ID: "local", ORLOP_MODEL_CONCURRENCY: "1" })
      for (const [id, turns] of Object.entries(numbered(3))) writeSession(box.env.CLAUDE_CONFIG_DIR, id, turns)
      await box.run(["trace", "materialize"])
      const argv = ["trace", "analyze", "--no-dry-run", "--since-days", "99999"]
      const killed = box.start(argv)
      await reached
      killed.child.kill("SIGKILL")
      await killed.done
      expect((await box.run(argv)).exitCode).toBe(0)
    })
    const asked = requests.map((request) => stageOf(request) + inputOf(request))
    expect([asked.length, new Set(asked).size]).toEqual([16, 15])
  }),
)
