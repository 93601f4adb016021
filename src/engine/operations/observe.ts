import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, NoArguments, operation } from "../../contract/mod.ts"
import { canonical, counted, isoTime } from "../../platform/mod.ts"
import { leaseErrors } from "../errors.ts"
import { PluginFailure } from "../rules/records.ts"
import { droppedEntities, snapshotEntry, viewOf } from "../rules/world.ts"
import { Entity, Snapshot, WorldView } from "../rules/world-records.ts"
import { Session, withSession } from "../runtime/session.ts"
import { failureLines, indented, rowsUnder } from "../text/records.ts"

const SHOWN_OBSERVATIONS = 40

export const observe = operation({
  path: "engine world observe",
  description: "ask every target what it sees, and store the snapshot",
  effect: "writes",
  localOnly: true,
  input: NoArguments,
  output: Schema.Struct({
    revision: Schema.Number,
    observed_at: Schema.String,
    targets: Snapshot.fields.targets,
    ...WorldView.fields,
    /** Entities whose id an earlier target has. */
    dropped: Schema.Array(Entity),
    plugin_failures: Schema.Array(PluginFailure),
  }),
  errors: leaseErrors,
  run: Effect.fnUntraced(function* () {
    const { watch, registry } = yield* Session
    const world = yield* watch.observe()
    const now = yield* Clock.currentTimeMillis
    return {
      revision: world.revision,
      observed_at: isoTime(now),
      targets: Array.from(world.targets.values(), ({ target }) => snapshotEntry(target, now)),
      ...viewOf(world, [...world.targets.keys()], now),
      dropped: droppedEntities(world),
      plugin_failures: registry.failures,
    }
  }, withSession),
  render: ({ revision, targets, entities, observations, dropped, plugin_failures }, style) => {
    const lost = dropped.map(({ id, target_id }) => [id, target_id])
    const targetOf = new Map(entities.map(({ id, target_id }) => [id, target_id]))
    return [
      `Snapshot ${revision}: ${counted(entities.length, "entity", "entities")}`,
      ...targets.flatMap(({ id, stale, reason }) => {
        const own = observations.filter(({ entity_id, value }) => targetOf.get(entity_id) === id && value !== null)
        const rows = own
          .slice(0, SHOWN_OBSERVATIONS)
          .map(({ entity_id, property, value, unit }) => [
            entity_id,
            property,
            `${canonical(value).slice(0, 100)} ${unit ?? ""}`,
          ])
        return [
          "",
          style.bold(id) + (stale ? style.red(`  stale: ${reason}`) : ""),
          ...indented(style, rows),
          own.length > rows.length && style.dim(`  and ${own.length - rows.length} more, under --json`),
        ]
      }),
      ...rowsUnder(style, "Dropped: an earlier target has the id", lost),
      ...failureLines(style, plugin_failures),
      style.next(command`engine status`),
    ]
  },
})
