// Three clones make random changes and sync in random order. `ORLOP_TEST_SEED` picks other runs.
import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { claim } from "../graph/support.ts"
import { shared, syncs, together } from "../team/clones.ts"

const FIRST_SEED = Number(process.env.ORLOP_TEST_SEED ?? 1)
const RUNS = Number(process.env.ORLOP_TEST_RUNS ?? 2)
const STEPS = 220

const randomFrom = (seed: number) => {
  let state = (seed * 2_654_435_761) % 2_147_483_647
  return (below: number) => {
    state = (state * 48_271) % 2_147_483_647
    return state % below
  }
}

const WORD = /word\d+x/g
const wordsIn = (value: unknown): Array<string> => JSON.stringify(value).match(WORD) ?? []
const isAbout = (object: string) => (each) => each.object_key === object

for (let seed = FIRST_SEED; seed < FIRST_SEED + RUNS; seed++)
  together(
    `three clones end identical, with nothing acknowledged lost and nothing forgotten left (seed ${seed})`,
    function* ({ joined, remote }) {
      const random = randomFrom(seed)
      const pick = (items) => items[random(items.length)]
      const clones = [
        yield* joined("ada"),
        yield* joined("bo", { skewMs: -20_500 }),
        yield* joined("cy", { skewMs: 45_250 }),
      ]
      /** Each word that a command took, with the task or the memory that it belongs to. */
      const acknowledged = new Map<string, string>()
      const [added, forgotten, erasedWords] = [[], new Set<string>(), new Set<string>()]

      for (let step = 0; step < STEPS; step++) {
        const here = pick(clones)
        const { tasks } = yield* here.ok(
          "task list --status open --status in_progress --status in_review --status done --status cancelled",
        )
        const [id, other] = [tasks, tasks].map((all) => (all.length > 0 ? pick(all).id : "none"))
        const [word, service] = [`word${step}x`, `service:s${random(5)}`]
        const did = (about, line, input?) =>
          Effect.map(here.attempt(line, input), ({ exitCode, json }) => {
            expect([0, 2, 3, 64, 65], `${line}: ${JSON.stringify(json)}`).toContain(exitCode)
            if (exitCode === 0 && wordsIn([line, input]).length > 0) acknowledged.set(word, about ?? json.id)
            if (exitCode === 0 && about === undefined) added.push(json.id)
          })
        const onTask = (line) => did(id, `task ${line} --as ${pick([here.name, "agent"])}`)
        const remember = (operation) => did(service, "graph mutate --approved-by dev", { operations: [operation] })
        const memory = here.ok("graph export -")
        const changes = [
          [5, () => did(undefined, `task add ${word} --criterion Works ${random(3) === 0 ? `--after ${id}` : ""}`)],
          [3, () => onTask(`note ${id} ${word}`)],
          [3, () => onTask(`edit ${id} --title ${word} --priority ${random(5)}`)],
          [2, () => onTask(`edit ${id} --${pick(["label", "remove-label"])} l${random(3)}`)],
          [2, () => onTask(`edit ${id} --parent ${pick([other, other, "none"])}`)],
          [5, () => onTask(`${pick(["dep", "dep", "dep", "undep"])} ${id} ${other}`)],
          [1, () => onTask(`link ${id} ${other} --type related`)],
          [2, () => onTask(pick([`check ${id} 0`, `criteria add ${id} ${word}`, `check ${id} ${random(2)} --undo`]))],
          [
            4,
            () =>
              onTask(`claim ${id} ${pick(["", "--offline", "--offline --lease 10s", "--offline --force -m mine"])}`),
          ],
          [4, () => onTask(`${pick(["release", "review", "done", "cancel", "reopen"])} ${id} --force -m why`)],
          [5, () => remember(claim("service:api", "DEPENDS_ON", service, { description: word }))],
          [2, () => remember({ op: "upsert_entity", subject: { key: service, summary: word } })],
          [
            2,
            () =>
              Effect.flatMap(memory, ({ claims }) =>
                did(service, `graph retract ${claims.find(isAbout(service))?.claim_key ?? "claim:none"} -m gone`),
              ),
          ],
          [7, () => here.ok("sync")],
          [
            2,
            function* () {
              const [begin, end] = pick([
                [remote.refuse, remote.accept],
                [remote.unplug, remote.plug],
              ])
              begin()
              expect([0, 69, 78]).toContain((yield* here.attempt("sync")).exitCode)
              end()
            },
          ],
          [
            1,
            function* () {
              if (random(2) === 0 && tasks.length > 0) {
                for (const each of wordsIn(yield* here.ok(`task log ${id}`))) erasedWords.add(each)
                yield* here.ok(`task forget ${id} ${pick(["", "--text-only"])} --force -m private`)
                return void forgotten.add(id)
              }
              const { claims, replaced_claims } = yield* memory
              const doomed = [...claims, ...replaced_claims].filter(isAbout(service))
              if (doomed.length === 0) return
              for (const each of wordsIn(doomed)) erasedWords.add(each)
              yield* here.ok(
                `graph forget ${pick([service, doomed[0].claim_key.replace(/~.*/, "")])} --force -m private`,
              )
              forgotten.add(service)
            },
          ],
        ]
        const change = pick(changes.flatMap(([weight, each]) => Array(weight).fill(each)))
        yield* Effect.gen(function* () {
          yield* change()
        })
      }

      yield* syncs(...clones, ...clones, ...clones)
      const head = remote.head()
      const everyone = [...clones, yield* joined("late")]
      const [first, ...others] = yield* Effect.forEach(everyone, shared)
      for (const each of others) expect(each).toEqual(first)
      expect(new Set(added).size).toBe(added.length)
      const ids = first.tasks.map(({ id }) => id)
      expect(added.filter((id) => !forgotten.has(id) && !ids.includes(id))).toEqual([])
      const kept = [...acknowledged].flatMap(([word, about]) => (forgotten.has(about) ? [] : word))
      expect(kept.length).toBeGreaterThan(20)
      const readyOn = ({ ok }) => Effect.map(ok("task ready"), ({ tasks }) => tasks.map(({ id }) => id))
      for (const each of everyone) {
        const held = wordsIn([yield* each.ok("task export"), yield* each.ok("graph export -")])
        expect(
          kept.filter((word) => !held.includes(word)),
          "lost",
        ).toEqual([])
        expect(
          held.filter((word) => erasedWords.has(word)),
          "not forgotten",
        ).toEqual([])
        expect(yield* readyOn(each)).toEqual(yield* readyOn(clones[0]))
      }
      expect(wordsIn(remote.text()).filter((word) => erasedWords.has(word))).toEqual([])
      // They have come to rest: only the late clone's name was pushed since.
      expect((yield* syncs(...everyone)).map(({ sent }) => sent)).toEqual(
        Array(4).fill({ tasks: 0, memory: 0, erasures: 0 }),
      )
      expect(remote.parent()).toBe(head)
    },
    { seed },
  )
