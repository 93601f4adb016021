import { command } from "../../contract/mod.ts"
import type { PendingProposal } from "../../engine/mod.ts"
import { columns, type Style } from "../../platform/mod.ts"
import type { Overview } from "../../task/mod.ts"

/** The project's tasks in a line, then what is ready and what has gone stale. */
export const taskSection = ({ counts, ready, stale }: Overview, style: Style): ReadonlyArray<string> => {
  const tally = Object.entries(counts).flatMap(([state, count]) =>
    count > 0 && state !== "cancelled" ? [`${count} ${state.replace("_", " ")}`] : [],
  )
  const rows = [
    ...ready.map(({ id, title }) => [style.green("ready"), id, title]),
    ...stale.map(({ id, title }) => [style.yellow("stale"), id, title]),
  ]
  return tally.length === 0
    ? []
    : [`${style.bold("Tasks")} ${style.dim(tally.join(", "))}`, ...columns(style, rows, { indent: 2 })]
}

const PROPOSALS_SHOWN = 3

export const proposalSection = (proposals: ReadonlyArray<PendingProposal>, style: Style): ReadonlyArray<string> =>
  proposals.length === 0
    ? []
    : [
        `${style.bold("Waiting for your approval")} ${style.dim(`${proposals.length}; see ${command`engine status`}`)}`,
        ...columns(
          style,
          proposals.slice(0, PROPOSALS_SHOWN).map(({ id, summary }) => [style.yellow(id), summary]),
          { indent: 2 },
        ),
      ]
