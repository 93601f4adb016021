import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, NoArguments, NonBlank, operationWithLocalStep, required, toggle } from "../../contract/mod.ts"
import { columns, counted, grouped, labelled, StringOrNull } from "../../platform/mod.ts"
import { eraseForGood, normaliseRemote, Projects } from "../../project/mod.ts"
import { Store, storeUrl } from "../../store/mod.ts"
import { LedgerSourceExists, LedgerSourceNotFound, WriteRequired } from "../errors.ts"
import { newSecret } from "../keys.ts"
import { atLedger } from "../ledger/binding.ts"
import { LedgerSource } from "../ledger/event.ts"
import * as Ledger from "../ledger/storage.ts"
import { WEBHOOK_PATH } from "../ledger/webhook.ts"
import { ledgerErrors, projectToRead, SourceName, withoutHost } from "./ledger-shared.ts"

export const sourcesList = operationWithLocalStep({
  path: "ledger sources list",
  description: "list where the ledger's events come from",
  effect: "reads",
  access: { reach: "project", sandbox: "whole" },
  input: NoArguments,
  output: Schema.Struct({ project: StringOrNull, sources: Schema.Array(LedgerSource) }),
  errors: ledgerErrors,
  local: { args: NoArguments, run: (args, send) => atLedger(send(args)) },
  run: Effect.fnUntraced(function* () {
    const { id, name } = yield* projectToRead
    return { project: name, sources: yield* (yield* Store).read(Ledger.listSources(id)) }
  }),
  render: ({ sources }, style) =>
    sources[0] === undefined
      ? ["The ledger has no source. A repository's history is one.", style.next(command`ledger ingest`)]
      : [
          ...columns(
            style,
            sources.map((each) => [
              ...[each.source_id, each.provider, each.display_name, grouped(each.events)],
              each.heard_at?.slice(0, 10) ?? "never",
            ]),
            { header: ["source", "provider", "name", "events", "last heard"], right: [3] },
          ),
          style.next(command`ledger query --source ${sources[0].source_id}`),
        ],
})

const webhookFields = Schema.Struct({
  name: required(SourceName, "the GitHub repository, as OWNER/NAME, or an organisation"),
  rotate: toggle("replace the secret of a source that exists"),
})

const addWebhook = Effect.fnUntraced(function* (project: string, name: string, rotate: boolean) {
  const source = yield* Ledger.ensureSource(project, "github", withoutHost(normaliseRemote(name)) ?? name)
  if (source.secret !== null && !rotate) {
    return yield* new LedgerSourceExists({
      message: `${source.display_name} already has a webhook, and a new secret would stop the old one`,
      hint: command`ledger sources add ${source.display_name} --rotate`,
    })
  }
  const secret = (yield* newSecret).replace("orlop_", "whsec_")
  yield* Ledger.updateSource(source, { secret })
  return { source: yield* Ledger.viewOf(source), webhook_url: WEBHOOK_PATH + source.source_id, secret }
})

export const sourcesAdd = operationWithLocalStep({
  path: "ledger sources add",
  description: "make an address and a secret for a GitHub webhook, and print the secret once",
  effect: "writes",
  // Whoever has the secret can speak as GitHub, and a new one silences the real webhook.
  access: { reach: "project", role: "admin" },
  grants: true,
  // A receipt would hold the secret.
  idempotent: true,
  unredacted: { secret: "it has just been made, and is shown this once" },
  input: webhookFields,
  cli: { positionals: ["name"] },
  output: Schema.Struct({ source: LedgerSource, webhook_url: Schema.String, secret: Schema.String }),
  errors: [...ledgerErrors, LedgerSourceExists],
  local: {
    args: webhookFields,
    run: (args, send) =>
      atLedger(
        Effect.zipWith(send(args), storeUrl, (added, url) => ({
          ...added,
          webhook_url: (url ?? "") + added.webhook_url,
        })),
      ),
  },
  run: ({ name, rotate }) =>
    Effect.flatMap(Projects, (projects) => projects.write(({ id }) => addWebhook(id, name, rotate))),

  render: ({ source, webhook_url, secret }, style) => [
    `On GitHub, add a webhook to ${style.bold(source.display_name)} under Settings. The secret is shown only this once.`,
    ...labelled(
      { ...style, width: Number.POSITIVE_INFINITY },
      [
        ["Payload URL", webhook_url.replace(/^\//, "https://YOUR-SERVER/")],
        ["Secret", secret],
      ],
      2,
    ),
    style.next(command`ledger sources list`),
  ],
})

const removalFields = Schema.Struct({
  source: required(NonBlank, "its id or name"),
  write: toggle("delete it; without this, only say what would go"),
})

export const sourcesRm = operationWithLocalStep({
  path: "ledger sources rm",
  description: "delete a source and its events for good; what was pulled stays in the inbox",
  effect: "destroys",
  access: { reach: "project" },
  input: removalFields,
  cli: { positionals: ["source"] },
  output: Schema.Struct({ removed: LedgerSource }),
  errors: [...ledgerErrors, LedgerSourceNotFound, WriteRequired],
  local: { args: removalFields, run: (args, send) => atLedger(send(args)) },
  run: Effect.fnUntraced(function* (input) {
    const [project, removed] = yield* (yield* Projects).write((project) =>
      Effect.gen(function* () {
        const source = yield* Effect.flatMap(Ledger.findSource(project.id, input.source), Ledger.viewOf)
        if (input.write) return [project, source] as const
        return yield* new WriteRequired({
          message: `this would delete ${source.display_name} and its ${counted(source.events, "event")} for good`,
          missing: ["--write"],
          hint: command`ledger sources rm ${source.source_id} --write`,
        })
      }),
    )
    const doomed = { texts: [], erase: Ledger.removeSource(removed) }
    yield* eraseForGood({ projects: [project], find: () => Effect.succeed(doomed) })
    return { removed }
  }),
  render: ({ removed }, style) => [
    `Deleted ${removed.display_name} and its ${counted(removed.events, "event")}.`,
    style.next(command`ledger sources list`),
  ],
})
