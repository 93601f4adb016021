import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, utimesSync } from "node:fs"
import { dirname, join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { layerTranscripts } from "../../src/hosts/node/trace/transcripts.ts"
import { Prices } from "../../src/model/mod.ts"
import { makeMeter, Transcripts } from "../../src/trace/mod.ts"
import { hasPublicData, publicData } from "../support/data.ts"
import { append, at, claude, codex, jsonl, onMachine, orderedId, put, total } from "./fixtures.ts"
import { defaultDatabase, openDatabase, prompt, response, T0, VERSION_2 } from "./opencode-fixtures.ts"

const APP = { key: "app", folder: "/srv/app", since: 0 }

/** A meter that also counts what it asks of the disk. */
const open = Effect.gen(function* () {
  const real = yield* Effect.provide(Transcripts, layerTranscripts)
  const disk = yield* real.live
  const used = { stats: 0, bytes: 0 }
  const counted = (inner) =>
    function* (...args) {
      for (const chunk of inner.chunks(...args)) {
        used.bytes += chunk.length
        yield chunk
      }
    }
  const live = Effect.succeed({
    ...disk,
    stat: (path) => {
      used.stats++
      return disk.stat(path)
    },
    withDisk: (use) => disk.withDisk((inner) => use({ ...inner, chunks: counted(inner) })),
  })
  const { read } = yield* makeMeter.pipe(
    Effect.provideService(Transcripts, { ...real, live }),
    Effect.provide(Prices.layer),
  )
  return { read, used, spent: (watched = APP) => Effect.map(read([watched]), (all) => all.get(watched.key)) }
})

const asReported = Effect.map(total, ({ input, output, cache_creation, cache_read, responses, priced_cost_usd }) => ({
  tokens: input + output + cache_creation + cache_read,
  responses,
  usd: expect.closeTo(priced_cost_usd, 6),
}))

const exchange = (id, fields = {}) => [claude.user("Go on", fields), claude.assistant(id, "Done.", {}, fields)]

describe("the live meter", () => {
  it.effect(
    "gives each folder the sessions that began in it since then, with their subagents wherever those work",
    onMachine(
      function* ({ session, rollout, cwd }) {
        const { read } = yield* open
        mkdirSync(join(cwd, "real"))
        symlinkSync(join(cwd, "real"), join(cwd, "link"))
        const since = Date.parse(at(100))
        const watched = [
          { ...APP, since },
          { key: "linked", folder: join(cwd, "link"), since },
        ]
        expect((yield* read(watched)).get("app")).toEqual({
          usd: 0,
          tokens: 0,
          responses: 0,
          unpriced: [],
          sessions: [],
        })

        const now = { timestamp: at(100) }
        session("earlier", [...exchange("msg_1", { timestamp: at(99) }), ...exchange("msg_2", now)])
        session("beside", exchange("msg_3", { ...now, cwd: "/srv/app-2" }))
        session("under", exchange("msg_4", { ...now, cwd: "/srv/app/web" }))
        session("under/subagents/agent-a1.jsonl", exchange("msg_5", { ...now, cwd: "/tmp" }))
        const thread = (n, fields) =>
          rollout(
            orderedId(n),
            [codex.meta(orderedId(n), fields), codex.context("no-such-model"), codex.tokens([100, n])].map(
              (record) => ({
                ...record,
                ...now,
              }),
            ),
          )
        thread(1, { cwd: join(cwd, "real") })
        thread(2, { parent_thread_id: orderedId(1) })
        thread(3, { parent_thread_id: orderedId(2) })

        expect(Object.fromEntries(yield* read(watched))).toMatchObject({
          app: {
            tokens: 30,
            responses: 2,
            usd: 0.00021,
            unpriced: [],
            sessions: ["under"],
            grewAt: expect.any(Number),
          },
          linked: { tokens: 306, responses: 3, usd: 0, unpriced: ["no-such-model"], sessions: [orderedId(1)] },
        })
      },
      { env: { ORLOP_TRACE_EXCLUDE: "/srv/app" } },
    ),
  )

  it.effect(
    "waits for half-written lines, reads only the end of a file, and keeps what a deleted one had spent",
    onMachine(function* ({ session }) {
      const { spent, used } = yield* open
      const path = session("one", "")
      for (const [n, character] of [...jsonl(exchange("msg_first"))].entries()) {
        append(path, character)
        if (n % 40 === 0) expect((yield* spent()).responses).toBe(0)
      }
      append(path, Array.from({ length: 2000 }, (_, n) => exchange(`msg_${n}`)).flat())
      expect((yield* spent()).responses).toBe(2001)

      used.bytes = 0
      yield* spent()
      expect(used.bytes).toBe(0)
      append(path, exchange("msg_last"))
      expect((yield* spent()).responses).toBe(2002)
      expect(used.bytes).toBeLessThan(40_000)
      rmSync(path)
      expect((yield* spent()).responses).toBe(2002)
    }),
  )

  it.effect(
    "finds a new session at once among many old ones, without looking at them",
    onMachine(function* ({ env, session, rollout }) {
      const old = Array.from({ length: 300 }, (_, n) =>
        put(join(env.CLAUDE_CONFIG_DIR, `projects/-old-${n}/s${n}.jsonl`), exchange(`msg_old${n}`)),
      )
      old.push(session("old", exchange("msg_old")), rollout(orderedId(1), [codex.meta(orderedId(1))]))
      for (const path of old) for (const each of [path, dirname(path)]) utimesSync(each, 1000, 1000)
      const { spent, used } = yield* open
      const watched = { ...APP, since: Date.parse(at(0)) }
      yield* spent(watched)
      used.stats = 0
      yield* spent(watched)
      expect(used).toEqual({ bytes: 0, stats: expect.toSatisfy((count) => count < 60) })

      session("new", exchange("msg_1"))
      rollout(orderedId(2), [codex.meta(orderedId(2)), codex.context(), codex.tokens([100, 5])])
      expect((yield* spent(watched)).responses).toBe(2)

      // A folder whose name gives no hint has its turn.
      put(join(env.CLAUDE_CONFIG_DIR, "projects/-old-7/new.jsonl"), exchange("msg_2"))
      for (let look = 0; look < 14; look++) yield* spent(watched)
      expect((yield* spent(watched)).responses).toBe(3)
    }),
  )

  it.effect(
    "forgets a key that is no longer asked for, and reads it afresh if it comes back",
    onMachine(function* ({ session }) {
      const { read, spent, used } = yield* open
      const path = session("one", exchange("msg_1"))
      yield* spent()
      append(path, exchange("msg_2"))
      used.bytes = 0
      expect([...(yield* read([{ ...APP, key: "other", folder: "/srv/other" }])).keys()]).toEqual(["other"])
      expect((yield* read([])).size).toBe(0)
      expect(used.bytes).toBe(0)
      expect((yield* spent()).responses).toBe(2)
    }),
  )

  it.effect(
    "follows OpenCode's database, in which a response gets its tokens after it is first written",
    onMachine(function* ({ env }) {
      const { spent } = yield* open
      const watched = { ...APP, since: T0 }
      yield* spent(watched)
      const store = openDatabase(defaultDatabase(env))
      store.session("ses_main", [prompt(0), response(1, { input: 100 }), response(60, {})])
      store.session("ses_child", [response(2, { input: 20 })], { parent_id: "ses_main", directory: "/tmp" })
      expect(yield* spent(watched)).toMatchObject({ tokens: 120, sessions: ["ses_main"] })

      store.database
        .prepare("update message set data = ?, time_updated = ? where time_created = ?")
        .run(JSON.stringify(response(60, { output: 3 }).info), T0 + 61_000, T0 + 60_000)
      const model = { id: "claude-sonnet-4-5", providerID: "anthropic" }
      openDatabase(defaultDatabase(env, "opencode-next.db"), VERSION_2).sessionV2("ses_next", [
        { type: "assistant", model, time: { created: T0 + 5 }, tokens: { input: 4000 }, content: [] },
      ])
      const reported = yield* asReported
      expect(reported.tokens).toBe(4123)
      store.session("ses_earlier", [response(3, { input: 7 })], { time_created: T0 - 1 })
      expect(yield* spent(watched)).toMatchObject({ ...reported, grewAt: T0 + 61_000 })
      expect(yield* (yield* open).spent(watched)).toEqual(yield* spent(watched))
    }),
  )
})

describe.skipIf(!hasPublicData)("the live meter on public data", () => {
  it.effect.each([
    { agent: "claude", home: (env) => env.CLAUDE_CONFIG_DIR },
    { agent: "codex", home: (env) => env.CODEX_HOME },
    { agent: "gemini", home: (env) => join(env.HOME, ".gemini") },
  ])("agrees with `trace usage` on real transcripts that arrive piece by piece: $agent", ({ agent, home }) =>
    onMachine(function* ({ env }) {
      const from = publicData("transcripts", agent)
      const files = readdirSync(from, { recursive: true })
        .filter((name) => /\.jsonl?$/.test(name))
        .map((name) => ({ path: put(join(home(env), name), ""), bytes: readFileSync(join(from, name)) }))
      for (const { path } of files) if (agent === "gemini") put(path.replace(/chats\/.*/, ".project_root"), "/srv/app")
      const everywhere = ["/", "C:\\", "D:\\", "E:\\"].map((folder) => ({ key: folder, folder, since: 0 }))
      const { read } = yield* open
      const PIECES = 7
      for (let piece = 0; piece < PIECES; piece++) {
        for (const { path, bytes } of files)
          append(path, bytes.subarray((bytes.length * piece) / PIECES, (bytes.length * (piece + 1)) / PIECES))
        yield* read(everywhere)
      }
      const spent = yield* read(everywhere)
      const sum = (field) => [...spent.values()].reduce((all, each) => all + each[field], 0)
      expect(sum("tokens")).toBeGreaterThan(0)
      expect({ tokens: sum("tokens"), responses: sum("responses"), usd: sum("usd") }).toEqual(yield* asReported)
      expect(yield* (yield* open).read(everywhere)).toEqual(spent)
    })(),
  )
})
