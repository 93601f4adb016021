import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, operation } from "../../contract/mod.ts"
import { oneLine, type Style } from "../../platform/mod.ts"
import { changesText, currentProject, type Project, projectErrors, remoteErrors, Unsent } from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { refreshTranscripts } from "../../task/mod.ts"
import { NotShared } from "../errors.ts"
import { exchange, holdTurn, NO_PROPOSAL } from "../sync/exchange.ts"
import { Finding, loadState, saveState } from "../sync/state.ts"
import { areTotalsDue, gatherTotals } from "../sync/totals-due.ts"
import { writeTo } from "../sync/transactions.ts"

export const BY_HAND = { seconds: 120 }

export const Synced = Schema.Struct({
  project: Schema.String,
  remote: Schema.String,
  ref: Schema.String,
  received: Unsent,
  sent: Unsent,
  /** What this sync found, and any in the background since the last that you ran. */
  findings: Schema.Array(Finding),
})
export type Synced = typeof Synced.Type

const notShared = (project: Project | undefined) =>
  new NotShared({
    message: `${project?.name ?? "this folder's project"} is not shared through git`,
    hint: command`sync init`,
  })

/** The caller holds the project's turn. */
export const syncNow = Effect.fnUntraced(function* (project: Project) {
  const state = (yield* (yield* Store).read(loadState(project.id))) ?? (yield* notShared(project))
  if (yield* areTotalsDue(project, state))
    yield* Effect.zipRight(refreshTranscripts(true, "quickly"), gatherTotals(project))
  const { received, sent } = yield* exchange(project, BY_HAND, NO_PROPOSAL)
  const tell = Effect.tap(loadState(project.id), (now) =>
    now?.untold.length ? saveState({ ...now, untold: [] }) : Effect.void,
  )
  const findings = (yield* writeTo(project, tell))?.untold ?? []
  return { project: project.name, remote: state.terms.url, ref: state.terms.ref, received, sent, findings }
})

const LABELS = {
  conflict: "conflict",
  cycle: "cycle",
  lost_claim: "lost claim",
  renamed: "renamed",
  unread: "not read",
}
const MOST_SHOWN = 20

export const syncedLines = (
  { project, remote, received, sent, findings }: Synced,
  style: Style,
): ReadonlyArray<string> => [
  ...findings
    .slice(0, MOST_SHOWN)
    .map(({ kind, message }) => `${style.yellow(`${LABELS[kind]}:`)} ${oneLine(message)}`),
  ...(findings.length > MOST_SHOWN ? [`and ${findings.length - MOST_SHOWN} more`] : []),
  `Synced ${style.bold(project)} with ${remote}: received ${changesText(received)}, sent ${changesText(sent)}.`,
]

export const hasUnread = ({ findings }: Pick<Synced, "findings">): boolean =>
  findings.some(({ kind }) => kind === "unread")

export const sync = operation({
  path: "sync",
  description: "exchange the project's tasks and memory with its other clones, through the git remote",
  effect: "writes",
  localOnly: true,
  lengthy: true,
  input: Schema.Struct({}),
  output: Synced,
  errors: [...projectErrors, ...remoteErrors, NotShared],
  run: Effect.fnUntraced(function* () {
    const project = yield* currentProject
    if (!project || !(yield* (yield* Store).read(loadState(project.id)))) return yield* notShared(project)
    yield* holdTurn(project, BY_HAND)
    return yield* syncNow(project)
  }, Effect.scoped),
  isPartial: hasUnread,
  render: (synced, style) => [...syncedLines(synced, style), style.next(command`task ready`)],
})
