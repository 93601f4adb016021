import { SqlClient } from "@effect/sql/SqlClient"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { Store } from "../../src/store/mod.ts"
import { answer } from "../support/cli.ts"
import { chooseServer, embeddingsReply, errorReply, modelServer } from "../support/model-server.ts"
import { sentenceEncoder } from "../support/sentence-encoder.ts"

const record = (summary) => answer(["record", "--type", "decision", "--summary", summary, "--rationale", summary])
const search = (query, ...flags) => answer(["search", query, ...flags])
const constant = ({ body }) => embeddingsReply(body.input.map(() => [1, 0]))

const storedVectors = Effect.flatMap(Store, ({ read }) =>
  read(Effect.flatMap(SqlClient, (sql) => sql`select id from graph_vectors`)),
)

it.scoped("with a real encoder, search finds a paraphrase that keywords miss, and still nothing for nonsense", () =>
  Effect.gen(function* () {
    const server = yield* sentenceEncoder
    yield* record("Customers are charged twice when a payment is retried")
    yield* record("The app crashes on startup when the disk is full")
    yield* record("Pictures load slowly on mobile phones")

    const paraphrase = "images take a long time to appear on smartphones"
    expect(yield* search(paraphrase)).toMatchObject({ match_mode: "lexical", items: [] })
    yield* chooseServer("embedder", server)
    const found = yield* search(paraphrase)
    expect(found).toMatchObject({ match_mode: "hybrid", warnings: [] })
    expect(JSON.stringify(found.items[0])).toContain("Pictures load slowly")
    expect((yield* search("medieval castles of Scotland")).items).toEqual([])
  }).pipe(Effect.provide(layerTest())),
)

it.scoped("when the embedder is down, keywords answer and say so; --mode fast never asks it", () =>
  Effect.gen(function* () {
    const server = yield* modelServer(() => errorReply(503, "warming up"))
    yield* chooseServer("embedder", server)
    yield* record("Use pnpm for installs")
    yield* search("pnpm", "--mode", "fast")
    expect(server.requests).toEqual([])
    expect(yield* search("pnpm")).toMatchObject({
      match_mode: "lexical",
      items: [{}],
      warnings: [expect.stringMatching(/keywords only.*warming up/)],
    })
  }).pipe(Effect.provide(layerTest())),
)

it.scoped("a claim is embedded once, a backlog is named, and forgetting erases vectors", () =>
  Effect.gen(function* () {
    const server = yield* modelServer(constant)
    yield* chooseServer("embedder", server)
    for (let number = 0; number < 85; number++) yield* record(`Widget ${number} stays`)
    const { warnings, items } = yield* search("widget")
    expect(warnings).toEqual([expect.stringContaining("orlop graph repair --semantic-index --yes")])
    expect((yield* answer(["graph", "repair", "--semantic-index", "--yes"])).embedded).toBe(5)
    expect((yield* search("widget")).warnings).toEqual([])
    expect(server.requests.flatMap(({ body }) => body.input).filter((text) => text.includes("stays"))).toHaveLength(85)

    yield* answer(["graph", "forget", items[0].payload.entity_key, "--force", "-m", "wrong"])
    expect(yield* storedVectors).toHaveLength(84)
    yield* answer(["project", "reset", "--confirm"])
    expect(yield* storedVectors).toEqual([])
  }).pipe(Effect.provide(layerTest())),
)
