import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { failure, repository } from "./support.ts"
import { edits, fails, passes } from "./transcript.ts"

const scenario = (name, body) => it.effect(name, () => Effect.provide(Effect.gen(body), layerTest()))

const NO_FLAG = "unknown flag: --stat"
const NO_DATABASE = "Error: connect ECONNREFUSED 127.0.0.1:5432"
const flag = (pr) => [fails(`gh pr diff ${pr} --stat`, NO_FLAG), passes(`gh pr diff ${pr} --name-only`)]
const helped = [fails("npm test", NO_DATABASE), passes("docker compose up -d"), passes("npm test")]
const inVain = [...helped.slice(0, 2), fails("npm test", NO_DATABASE), edits("db.ts"), passes("npm test")]

/** A repository, and a way to add sessions to its history, an hour apart. */
const shopWithHistory = Effect.map(repository(), (shop) => {
  let count = 0
  const add = (...sessions) => {
    for (const calls of sessions)
      shop.transcript(`s${count}`, calls, { from: new Date(Date.UTC(2026, 0, 1, count++)).toISOString() })
  }
  const acceptAll = Effect.flatMap(shop.run("learn"), ({ lessons }) =>
    Effect.as(shop.run("learn", "accept", ...lessons.map(({ id }) => id)), lessons),
  )
  return { ...shop, add, acceptAll }
})
const start = (session_id) => ({ hook_event_name: "SessionStart", session_id })

scenario(
  "the backtest counts and prices tellings, stores nothing, and its evidence ranks what is proposed",
  function* () {
    const shop = yield* shopWithHistory
    shop.add(helped, flag(1), flag(2), flag(3), [flag(4)[0]])
    const { total, lessons } = yield* shop.run("learn", "backtest")
    // A response is 1,000 output tokens at $15 a million.
    expect(total).toEqual({ told: 3, borne_out: 2, contradicted: 0, turns: 2, usd: 0.03 })
    expect(lessons[0]).toMatchObject({
      id: null,
      tellings: [
        { session_id: "s2", verdict: "borne_out" },
        { next: "gh pr diff 3 --name-only" },
        { verdict: "unknown" },
      ],
    })
    expect((yield* shop.run("project", "list")).projects).toEqual([])
    expect((yield* shop.run("learn")).lessons).toMatchObject([{ backtest: total }, { backtest: { told: 0 } }])
    expect(yield* shop.text("learn", "list")).toContain(
      "replay: told 3 times, borne out 2, contradicted 0; 2 turns and $0.03",
    )
    expect(yield* shop.text("learn", "backtest")).toContain("told 3 times: 2 borne out (67%), 0 contradicted")
  },
)

scenario("a lesson holds for other arguments, with the command put right, and not for another program", function* () {
  const shop = yield* shopWithHistory
  shop.add(flag(1))
  yield* shop.acceptAll
  expect(yield* shop.told(failure("git lfs diff --stat", NO_FLAG))).toBe("")
  expect(yield* shop.told(failure("cd api && gh pr diff 98 --stat | head", NO_FLAG))).toContain(
    "`gh pr diff 98 --name-only`",
  )
})

scenario(
  "a waiting lesson is withdrawn while the history contradicts it, and a person may accept it anyway",
  function* () {
    const shop = yield* shopWithHistory
    shop.add(helped)
    const [{ id }] = (yield* shop.run("learn")).lessons
    shop.add(inVain)
    expect(yield* shop.run("learn")).toMatchObject({ withdrawn: 1, waiting: 0 })
    shop.add(helped, helped)
    expect(yield* shop.run("learn")).toMatchObject({ lessons: [], waiting: 1 })
    shop.add(inVain)
    expect(yield* shop.run("learn")).toMatchObject({ withdrawn: 1 })
    expect((yield* shop.run("learn", "accept", id)).lessons).toMatchObject([{ status: "accepted" }])
  },
)

scenario("an accepted lesson that sessions keep contradicting is no longer told, and the digest says so", function* () {
  const shop = yield* shopWithHistory
  const told = (session) => shop.told(failure("npm test", NO_DATABASE, session))
  shop.add(helped)
  yield* shop.acceptAll
  shop.add(inVain)
  expect((yield* shop.run("digest")).memory.lessons_silenced).toEqual([])
  expect(yield* told("a")).toContain("docker compose up -d")
  shop.add(inVain)
  expect(yield* shop.text("digest")).toMatch(
    /1 accepted lesson is no longer told.*\n.*ECONNREFUSED.*\n.*docker compose/,
  )
  expect(yield* told("b")).toBe("")
  expect((yield* shop.run("search", "docker compose")).items).toHaveLength(1)
})

scenario("an accepted lesson is still judged when the session that taught it is gone", function* () {
  const shop = yield* shopWithHistory
  shop.add(helped)
  yield* shop.acceptAll
  shop.transcript("s0", [passes("ls")], { ids: "other" })
  shop.add(inVain, inVain)
  yield* shop.run("learn")
  expect((yield* shop.run("learn", "list", "--status", "accepted")).lessons).toMatchObject([
    { silenced: "contradicted" },
  ])
})

scenario("the three accepted lessons that recur most are in the briefing, until they are ended", function* () {
  const shop = yield* shopWithHistory
  const missing = (name) => [fails(`${name} a`, `${name}: command not found`), passes(`npx ${name} a`)]
  const skill = {
    tool: "Skill",
    input: { skill: "ship" },
    output: "<tool_use_error>Unknown skill: ship</tool_use_error>",
    isError: true,
  }
  const all = [[skill], flag(1), missing("aa"), missing("bb"), missing("cc")]
  shop.add(...all.map((_, at) => all.slice(0, all.length - at).flat()))
  const { lessons } = yield* shop.run("learn")
  expect(yield* shop.told(start("before"))).not.toContain("gh pr diff")
  yield* shop.run("learn", "accept", ...lessons.map(({ id }) => id))
  const briefed = (session) => Effect.map(shop.told(start(session)), (text) => text.match(/^- (?:Use|The).*/gm))
  expect(yield* briefed("a")).toEqual([
    "- The skill `ship` has never worked here; do without it.",
    "- Use `gh pr diff --name-only`, not `gh pr diff --stat`.",
    "- Use `npx aa`, not `aa`.",
  ])
  expect(yield* shop.told(failure("gh pr diff 5 --stat", NO_FLAG, "a"))).toContain("gh pr diff 5 --name-only")
  yield* shop.run("graph", "retract", lessons[0].entity_key, "-m", "installed")
  expect((yield* briefed("b")).join()).toMatch(/^- Use `gh.*`npx bb`/)
})
