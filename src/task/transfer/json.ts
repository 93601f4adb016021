// The formats that are JSON: Orlop's own export, beads' and task-master's.
import * as Either from "effect/Either"
import * as Order from "effect/Order"
import * as Predicate from "effect/Predicate"
import { groupBy, jsonIn, jsonLinesIn } from "../../platform/mod.ts"
import type { InvalidImport } from "../errors.ts"
import { foldId } from "../rules/task.ts"
import { readBeads } from "./beads.ts"
import { uidOf } from "./matching.ts"
import { decodeAt, invalidAt, type Placed, requireDistinctIds } from "./reading.ts"
import { ACTOR_LINE, Capabilities, History, type Shipment, shipmentOf, TASK_LINE } from "./records.ts"
import { readTaskMaster, tagsIn } from "./task-master.ts"

type Line = Placed<Readonly<Record<string, unknown>>>

const jsonLines = (name: string, text: string) =>
  Either.all(
    jsonLinesIn(text).map(({ number, json }) => {
      const place = `${name}, line ${number}`
      return json.pipe(
        Either.mapLeft((why) => invalidAt(place, `it ${why}`)),
        Either.filterOrLeft(Predicate.isRecord, () => invalidAt(place, "each line must be one JSON object")),
        Either.map((value) => ({ place, value })),
      )
    }),
  )

/** Releases before 0.3 could import a task beside itself. The two have since led their own lives, and both stay. */
const withCopiesApart = (lines: ReadonlyArray<History>): ReadonlyArray<History> => {
  const byAge = Order.mapInput(Order.tuple(Order.number, Order.string), ({ id }: History) => [id.length, id] as const)
  const origins = groupBy(lines.filter(({ uid }) => uid === undefined).sort(byAge), uidOf)
  const copies = new Set([...origins.values()].flatMap((each) => each.slice(1)))
  return lines.map((line) => (copies.has(line) ? { ...line, uid: `${uidOf(line)}/${foldId(line.id)}` } : line))
}

const readOrlop = (lines: ReadonlyArray<Line>) =>
  Either.gen(function* () {
    const decode = decodeAt(History)
    const isActor = ({ value }: Line) => value._type === ACTOR_LINE
    const tasks = yield* Either.all(
      lines.filter((line) => !isActor(line)).map((line) => Either.map(decode(line), (value) => ({ ...line, value }))),
    )
    // Lines that have uids may come from several stores. The others name each other by id alone.
    yield* requireDistinctIds(tasks.filter(({ value }) => value.uid === undefined))
    const actors = yield* Either.all(lines.filter(isActor).map(decodeAt(Capabilities)))
    return shipmentOf("orlop", { histories: withCopiesApart(tasks.map(({ value }) => value)), actors })
  })

export const readExport = (name: string, text: string): Either.Either<Shipment, InvalidImport> =>
  Either.flatMap(jsonLines(name, text), readOrlop)

const FORMATS =
  "expected one JSON object a line, as `bd export` and `orlop task export` write, or task-master's tasks.json"

export const readJson = (name: string, text: string): Either.Either<Shipment, InvalidImport> =>
  Either.gen(function* () {
    if (/^\s*\[/.test(text)) return yield* Either.left(invalidAt(`${name}, line 1`, `${FORMATS}, not a list`))
    const whole = jsonIn(text)
    const tags = tagsIn(Either.getOrUndefined(whole))
    if (tags.size > 0) return yield* readTaskMaster(name, tags)
    const isSpread = /^\s*\{[ \t]*[\r\n]/.test(text) || (Either.isRight(whole) && /[\r\n]/.test(text.trim()))
    if (isSpread) return yield* Either.left(invalidAt(name, Either.isLeft(whole) ? `it ${whole.left}` : FORMATS))
    const lines = yield* jsonLines(name, text)
    return yield* lines.some(({ value }) => value._type === TASK_LINE || value._type === ACTOR_LINE)
      ? readOrlop(lines)
      : readBeads(lines)
  })
