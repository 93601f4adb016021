import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import Database from "better-sqlite3"
import * as Effect from "effect/Effect"
import * as TestClock from "effect/TestClock"
import { layerTest, runCli } from "../../../src/hosts/testing/mod.ts"
import { Machine } from "../../../src/platform/machine.ts"
import { answer, argvOf, orlop } from "../../support/cli.ts"
import { hasPublicData, publicData } from "../../support/data.ts"
import { chooseServer, embeddingsReply, errorReply, modelServer } from "../../support/model-server.ts"
import { sentenceEncoder } from "../../support/sentence-encoder.ts"
import { messageWriter, TOPICS } from "./planted.ts"
import { addSessions, rows } from "./support.ts"

const embed = (...flags) => orlop(["trace", "embed", ...flags])
const search = (...words) => orlop(["trace", "search", ...words])
const scenario = (name, body, env = {}) =>
  it.scoped(name, () => Effect.gen(body).pipe(Effect.provide(layerTest({ env }))))

const BUGS = {
  pay: ["Customers are charged twice when a payment is retried", "ok"],
  disk: ["The app crashes on startup when the disk is full", "ok"],
  photo: ["Pictures load slowly on mobile phones in the gallery", "ok"],
  mail: ["Password reset emails never arrive in the inbox", "ok"],
  clock: ["Meetings show the wrong hour after daylight saving begins", "ok"],
}
const byLength = ({ body }) => embeddingsReply(body.input.map(({ length }) => [length, 50, 1]))

scenario("the built-in embedder needs a scope, embeds each long step once, and is searched by cosine", function* () {
  yield* addSessions(BUGS)
  expect((yield* embed()).exitCode).toBe(64)
  expect(yield* search("disk", "--mode", "vector")).toMatchObject({ exitCode: 2, json: { error: "no_embeddings" } })
  expect((yield* embed("--dry-run")).json).toMatchObject({ model: "builtin-lexical", candidates: 5, embedded: 0 })
  expect((yield* embed("--limit", "2")).json).toMatchObject({ embedded: 2, pending: 3 })
  expect(yield* rows("select uuid from message_embeddings order by 1")).toEqual([
    { uuid: "clock-0" },
    { uuid: "mail-0" },
  ])
  expect((yield* embed("--limit", "9")).json).toMatchObject({ embedded: 3, pending: 0 })
  yield* addSessions({ disk: ["It also crashes when the disk is read-only", "ok"] }, { from: 2 })
  expect((yield* embed("--all")).json).toMatchObject({ embedded: 1 })

  const { json: hits } = yield* search("crashing on a full disk", "--mode", "vector", "-k", "2")
  expect(hits).toMatchObject([{ uuid: "disk-0", snippet: BUGS.disk[0], match_mode: "vector" }, { uuid: "disk-2" }])
  const confined = yield* search("disk crash payment", "--mode", "vector", "-k", "1", "--session-id", "pay")
  expect(confined.json).toMatchObject([{ uuid: "pay-0" }])
  const near = yield* rows("from semantic_search((select embedding from message_embeddings where uuid = 'disk-0'), 2)")
  expect(near).toMatchObject([{ uuid: "disk-0", sim: expect.closeTo(1) }, { uuid: "disk-2" }])
  expect((yield* search("disk")).json[0].match_mode).toBe("lexical")
})

scenario("with a real encoder, hybrid search finds paraphrases that keywords miss", function* () {
  yield* addSessions({ ...BUGS, build: ["go", { command: "make", output: "error E4711" }] })
  yield* chooseServer("embedder", yield* sentenceEncoder)
  yield* embed("--all")
  for (const [session_id, paraphrase] of Object.entries({
    photo: "sluggish images smartphones",
    pay: "shoppers billed double",
    mail: "login recovery message undelivered",
  })) {
    expect((yield* search(paraphrase, "--mode", "lexical")).json).toEqual([])
    expect((yield* search(paraphrase)).json[0]).toMatchObject({ session_id, match_mode: "hybrid" })
  }
  expect((yield* search("E4711")).json[0]).toMatchObject({ kind: "tool_result", sim: null, match_mode: "hybrid" })
})

scenario("if the embedder is down, search falls back to keywords and says so, unless a mode was named", function* () {
  yield* addSessions(BUGS)
  const server = yield* modelServer(byLength)
  yield* chooseServer("embedder", server)
  yield* embed("--all")
  yield* Effect.promise(server.close)
  const warning = expect.stringMatching(/keywords only: cannot reach/)
  expect((yield* search("disk")).json).toMatchObject([{ session_id: "disk", match_mode: "lexical", warning }])
  expect((yield* runCli(["trace", "search", "disk", "--format", "table"])).stderr).toEqual(warning)
  expect((yield* search("disk", "--mode", "hybrid")).exitCode).toBe(69)
})

scenario("built-in vectors of an earlier stemmer are made anew by the next search or embed", function* () {
  yield* addSessions(BUGS)
  yield* embed("--all")
  const outdate = Effect.flatMap(Machine, ({ home }) =>
    Effect.sync(() => {
      const catalog = new Database(join(home, "trace/catalog.db"))
      catalog.exec("update embedding_model set name = 'builtin-lexical'; update vectors set vector = zeroblob(512)")
      catalog.close()
    }),
  )
  yield* outdate
  expect((yield* search("retrying payments", "--mode", "vector")).json[0].snippet).toContain("charged twice")
  yield* outdate
  expect((yield* embed("--limit", "1")).json).toMatchObject({ model: "builtin-lexical", embedded: 5 })
  expect((yield* embed("--all")).json).toMatchObject({ embedded: 0 })
})

scenario("a store of another model or size is refused, and is kept until a rebuild has an answer", function* () {
  yield* addSessions(BUGS)
  yield* embed("--all")
  let respond = () => errorReply(500)
  yield* chooseServer("embedder", yield* modelServer((request) => respond(request)))
  const refused = yield* embed("--all")
  expect(refused).toMatchObject({ exitCode: 65, json: { error: "embedding_mismatch" } })
  expect((yield* search("disk", "--mode", "vector")).exitCode).toBe(65)

  const stored = rows("select model, dim, count(*) as n from message_embeddings group by all")
  expect((yield* orlop(argvOf(refused.json.hint))).exitCode).toBe(69)
  expect(yield* stored).toEqual([{ model: "builtin-lexical", dim: 512, n: 5 }])
  respond = byLength
  yield* answer(argvOf(refused.json.hint))
  expect(yield* stored).toEqual([{ model: "local", dim: 3, n: 5 }])
  respond = () => embeddingsReply([[1, 2]])
  expect((yield* search("disk", "--mode", "vector")).json.message).toMatch(/3 dimensions.*gives 2/)
})

scenario("a text that the server rejects costs only itself, and no secret is sent or kept", function* () {
  const secret = `ghp_${"aB3xK9mQ2".repeat(4)}`
  yield* addSessions({
    ...BUGS,
    long: [`${"word ".repeat(197)} ${secret} and more`.repeat(3)],
    key: [`Use ${secret} for the deploy please`],
  })
  const isBad = (text) => text.length > 2000 || text.includes("Meetings")
  const server = yield* modelServer((request) => (request.body.input.some(isBad) ? errorReply(400) : byLength(request)))
  yield* chooseServer("embedder", server)
  expect(yield* embed("--all")).toMatchObject({ exitCode: 5, json: { embedded: 6, pending: 1 } })
  const found = yield* search("deploy", "--mode", "vector")
  expect(JSON.stringify([server.requests, found])).not.toContain("aB3xK9")
  expect((yield* embed("--dry-run")).json.candidates).toBe(1)
})

scenario("embedding stops short of the cost ceiling", function* () {
  yield* addSessions(BUGS)
  const server = yield* modelServer(byLength)
  yield* chooseServer("embedder", server, "text-embedding-3-small")
  expect(yield* embed("--all", "--max-cost-usd", "0")).toMatchObject({ exitCode: 5, json: { pending: 5 } })
  expect(server.requests).toEqual([])
  expect((yield* embed("--all")).json.spent_usd).toBeGreaterThan(0)
})

const plantedSessions = () => {
  const write = messageWriter()
  const session = (topic) => [...Array.from({ length: 8 }, () => write(TOPICS[topic])), `No, ${TOPICS[topic][0]}`]
  return Object.fromEntries(Array.from({ length: 12 }, (_, at) => [`t${at % 3}-${at}`, session(at % 3)]))
}
const statuses = (...flags) =>
  Effect.map(answer(["trace", "analyze", "--structural-only", ...flags]), ({ free_stages }) =>
    free_stages.map(({ status }) => status).join(" "),
  )

scenario(
  "the structural stages recover planted topics, run only when their input changed, and feed the digest",
  function* () {
    yield* addSessions(plantedSessions())
    expect(yield* statuses()).toBe("skipped skipped skipped")
    yield* answer(["trace", "cron", "run", "structural"])
    expect(yield* statuses()).toBe("unchanged unchanged unchanged")

    const tables = Effect.all(
      ["message_clusters", "cluster_terms", "session_communities"].map((view) => rows(`from ${view} order by all`)),
    )
    const [clusters, terms, communities] = yield* tables
    const topicOf = new Map(clusters.map(({ uuid, cluster_id }) => [cluster_id, Number(uuid[1])]))
    expect([...topicOf.values()].sort()).toEqual([0, 1, 2])
    for (const { uuid, cluster_id } of clusters) expect(topicOf.get(cluster_id)).toBe(Number(uuid[1]))
    expect(terms).toHaveLength(30)
    for (const { cluster_id, term } of terms) expect(TOPICS[topicOf.get(cluster_id)]).toContain(term)
    expect(
      new Set(communities.map(({ session_id, community_id, size }) => `${session_id[1]} ${community_id} ${size}`)).size,
    ).toBe(3)
    expect(yield* rows("from community_top_topics(0, 5)")).toMatchObject([{ n_msgs: 32 }])

    yield* embed("--all", "--rebuild")
    expect(yield* statuses("--skip-community")).toBe("ran ran")
    expect(yield* statuses("--force-cluster", "--force-community")).toBe("ran ran ran")
    expect(yield* tables).toEqual([clusters, terms, communities])

    const { activity } = yield* answer(["digest"])
    expect(activity.topics).toMatchObject(Array(3).fill({ sessions: 4, steps: 32 }))
    expect(activity.friction).toMatchObject([{ label: "correction", turns: 12, example: "No, kubernetes" }])
    expect((yield* runCli(["digest"])).stdout).toMatch(/Topics\n.*32 steps.*Friction\n +12× +correction/s)
  },
)

describe.each([
  ["trace forget", answer(["trace", "forget", "--before", "1d", "--force", "-m", "private"])],
  [
    "trace.keep_days",
    Effect.all([
      answer(["config", "set", "trace.keep_days", "9"]),
      TestClock.adjust("9 days"),
      answer(["trace", "materialize"]),
    ]),
  ],
])("%s", (_, erase) => {
  scenario("erases vectors, topics and labels from the catalog's bytes", function* () {
    yield* addSessions(plantedSessions())
    yield* answer(["trace", "cron", "run", "structural"])
    const folder = join((yield* Machine).home, "trace")
    const holds = (word) =>
      readdirSync(folder).some((file) => file.startsWith("catalog") && readFileSync(join(folder, file)).includes(word))
    expect(holds("autoscaler")).toBe(true)
    yield* erase
    expect(["autoscaler", "kubernetes"].filter(holds)).toEqual([])
    const views = ["message_embeddings", "message_clusters", "cluster_terms", "session_communities", "user_friction"]
    expect(yield* rows(views.map((view) => `select '${view}' from ${view}`).join(" union "))).toEqual([])
  })
})

describe.skipIf(!hasPublicData)("on the public transcripts", () => {
  const env = { CLAUDE_CONFIG_DIR: publicData("transcripts", "claude") }
  scenario(
    "top terms are plain words, and name subjects that the sessions are known to have",
    function* () {
      yield* answer(["trace", "materialize"])
      yield* embed("--all")
      yield* statuses()
      const topics = (yield* rows(
        "select list(term order by rank) as terms from cluster_terms group by cluster_id",
      )).map(({ terms }) => terms)
      expect(topics.length).toBeGreaterThan(7)
      for (const term of topics.flat()) expect(term).toMatch(/^[a-z][a-z0-9]+( [a-z][a-z0-9]+)?$/)
      expect(topics.flat().filter((term) => /\b(the|let|now|and)\b/.test(term))).toEqual([])
      for (const subject of [/\btar\b.*\bzip\b|\bzip\b.*\btar\b/, /tokenizer/, /tests? pass/]) {
        expect(
          topics.filter((terms) => subject.test(terms.join(" "))),
          String(subject),
        ).not.toEqual([])
      }
    },
    env,
  )
})
