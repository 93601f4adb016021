import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  marked,
  NonBlank,
  operationWithLocalStep,
  optional,
  required,
  toggle,
} from "../../contract/mod.ts"
import { modelErrors } from "../../model/mod.ts"
import { counted, loadRedact, NumberOrNull } from "../../platform/mod.ts"
import {
  Caller,
  currentProject,
  erasedTextsField,
  eraseForGood,
  erasing,
  NoProject,
  OUT_OF_REACH,
  Projects,
} from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { ConfirmationRequired, KeyNotFound } from "../errors.ts"
import { reindex, relabel, summarise } from "../quality/repair.ts"
import { catchUpRanker } from "../retrieval/semantic.ts"
import { erasureHashes } from "../rules/keys.ts"
import { tripleOf } from "../rules/model.ts"
import { loadErasures } from "../storage/erasures.ts"
import { doomedBy, doomedKey, guardErasing } from "../storage/forgetting.ts"
import { keyNotFound } from "../storage/lookup.ts"
import { envelopeFields, envelopeOf, nextLine } from "./envelope.ts"
import { confirmed, readErrors } from "./shared.ts"

const MOST_NAMED = 20

const forgetArgs = {
  key: marked("exact", required(NonBlank, "the key of an entity or a claim")),
  force: toggle("erase it; without this, only name what would go"),
  message: optional(NonBlank, "why, for the log"),
}

export const forget = operationWithLocalStep({
  ...erasing(forgetArgs),
  path: "graph forget",
  description: "erase an entity or claim for good, from history and the files too; `graph retract` keeps history",
  cli: { positionals: ["key"], short: { message: "m" } },
  output: Schema.Struct({ entities: Schema.Number, claims: Schema.Number, ...envelopeFields, ...erasedTextsField }),
  errors: [...readErrors, KeyNotFound, ConfirmationRequired],
  run: Effect.fnUntraced(function* ({ force, message, with_texts, ...input }) {
    if (force && message === undefined)
      return yield* new BadUsage({ message: '--force needs -m "<why>"', missing: ["-m"] })
    const key = input.key.trim()
    const reason = (yield* loadRedact)(message ?? "")
    const { actor } = yield* Caller
    const store = yield* Store
    const own = yield* currentProject
    const project = own?.id ?? ""
    const notFound = store.read(keyNotFound({ project }, key))
    if (!own) return yield* notFound
    if (!force) {
      const doomed = yield* store.read(doomedBy(project, key))
      const entityKeys = new Set(doomed.entities.map(({ value }) => value.key))
      const claims = new Map(doomed.claims.map(({ value }) => [value.claim_key, value]))
      if (entityKeys.size + claims.size === 0) return yield* notFound
      return yield* new ConfirmationRequired({
        message: [
          `this would erase ${counted(entityKeys.size, "entity", "entities")} and ${counted(claims.size, "claim")} for good:`,
          ...[...entityKeys, ...Array.from(claims.values(), tripleOf)].slice(0, MOST_NAMED).map((line) => `  ${line}`),
        ].join("\n"),
        missing: ["--force", "-m: why"],
        hint: command`graph forget ${key} --force -m ${message ?? "it is wrong"}`,
      })
    }
    yield* store.read(guardErasing(project, key))
    const { here, inCopies, erased_texts } = yield* eraseForGood({
      projects: [own],
      find: ({ id }) => doomedKey(id, key, { actor: actor.name, reason }),
    })
    const [counts] = [...here, ...inCopies]
    // An earlier call may have been stopped before it had scrubbed the files.
    const wasErased = (yield* store.read(loadErasures(project))).some(({ key_hash }) =>
      erasureHashes(key).includes(key_hash),
    )
    if (!counts && !wasErased) return yield* notFound
    const envelope = yield* store.read(envelopeOf({ project }, "graph forget", command`graph status`))
    return { entities: 0, claims: 0, ...counts, ...envelope, ...(with_texts && { erased_texts }) }
  }),
  render: ({ entities, claims, ...answer }, style) => [
    entities + claims === 0
      ? "It was erased before. The files are scrubbed."
      : `Erased ${counted(entities, "entity", "entities")} and ${counted(claims, "claim")}. ${OUT_OF_REACH}`,
    nextLine(style, answer),
  ],
})

const repairs = {
  semantic_index: toggle(
    "rebuild the search index and the look-up columns, and send new claims to the embedder, if one is set",
  ),
  entity_summaries: toggle("give entities that have no text a summary from their claims"),
  all: toggle("do both, and correct entities' types; the default when neither is named"),
}

export const repair = operationWithLocalStep({
  path: "graph repair",
  description: "rebuild what derives from the claims: the search index, summaries and types",
  effect: "destroys",
  access: { reach: "project" },
  input: Schema.Struct(repairs),
  cli: { short: { yes: "y" } },
  output: Schema.Struct({
    reindexed: NumberOrNull,
    embedded: NumberOrNull,
    summarised: NumberOrNull,
    relabelled: NumberOrNull,
    ...envelopeFields,
  }),
  errors: [...readErrors, ...modelErrors, NoProject, ConfirmationRequired],
  local: {
    args: Schema.Struct({ ...repairs, yes: toggle("confirm the repair") }),
    run: ({ yes, ...wanted }, send) => {
      const flags = Object.entries(wanted).flatMap(([name, isOn]) => (isOn ? `--${name.replace("_", "-")}` : []))
      return Effect.zipRight(
        confirmed(yes, "rewrites derived data", command`graph repair ${flags} --yes`),
        send(wanted),
      )
    },
  },
  run: Effect.fnUntraced(function* ({ semantic_index, entity_summaries, ...input }) {
    const projects = yield* Projects
    const project = yield* projects.get(undefined)
    const all = input.all || !(semantic_index || entity_summaries)
    const { envelope, ...repaired } = yield* projects.write(({ id }) =>
      Effect.all({
        reindexed: all || semantic_index ? reindex(id) : Effect.succeed(null),
        summarised: all || entity_summaries ? summarise(id) : Effect.succeed(null),
        relabelled: all ? relabel(id) : Effect.succeed(null),
        envelope: envelopeOf({ project: id }, "graph repair", command`graph quality summary`),
      }),
    )
    return { ...repaired, embedded: all || semantic_index ? yield* catchUpRanker(project.id) : null, ...envelope }
  }),
  render: ({ reindexed, embedded, summarised, relabelled, ...answer }, style) => [
    reindexed !== null && `Indexed ${counted(reindexed, "revision")}.`,
    embedded !== null && `Embedded ${counted(embedded, "claim")}.`,
    summarised !== null && `Summarised ${counted(summarised, "entity", "entities")}.`,
    relabelled !== null && `Corrected the type of ${counted(relabelled, "entity", "entities")}.`,
    nextLine(style, answer),
  ],
})
