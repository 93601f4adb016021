import { counted, isoTime, keysOf } from "../../contract/mod.ts"
import { differences, type NewEvent, type Patch, replay, type Stamp } from "../event.ts"
import type { Criterion, NewCriterion } from "../task.ts"
import { IMPORT, importedEvent } from "./foreign.ts"
import type { Arrival, Landing } from "./landing.ts"
import type { History } from "./records.ts"

/** Renames references, and drops every verify command that the task does not already have here. */
const localised = (patch: Patch, { known, resolve }: Landing): Patch => {
  const local = (id: string) => resolve(id) ?? id
  const manual = <A extends NewCriterion>(criteria: ReadonlyArray<A>) =>
    criteria.map((each) =>
      known?.criteria.some(({ verify }) => verify === each.verify) ? each : { ...each, verify: null },
    )
  // A copy that has been through an import elsewhere has lost its commands, and must not take them from here.
  const withOwnCommand = (criterion: Criterion): Criterion => ({
    ...criterion,
    verify: known?.criteria.find(({ index }) => index === criterion.index)?.verify ?? criterion.verify,
  })
  const { parent, after, superseded_by, links, criteria, planned } = patch
  return {
    ...patch,
    ...(parent && { parent: local(parent) }),
    ...(after && { after: after.map(local) }),
    ...(superseded_by && { superseded_by: local(superseded_by) }),
    ...(links && { links: links.map((link) => ({ ...link, target: local(link.target) })) }),
    ...(criteria && { criteria: manual(criteria).map(withOwnCommand) }),
    ...(planned && {
      planned: {
        ...planned,
        fields: {
          ...planned.fields,
          parent: planned.fields.parent && local(planned.fields.parent),
          after: planned.fields.after.map(local),
          criteria: manual(planned.fields.criteria),
        },
      },
    }),
  }
}

const isSameEvent = (a: NewEvent, b: NewEvent | undefined): boolean =>
  b === undefined ||
  (a.at === b.at &&
    a.actor === b.actor &&
    a.type === b.type &&
    a.data.text === b.data.text &&
    a.data.new.status === b.data.new.status)

/** Restores a task with its own events. One that is already here takes the later events, unless both sides have moved on. */
export const landHistory = ({ events: told, version, ...state }: History, landing: Landing, stamp: Stamp): Arrival => {
  const { id, known, history, warn } = landing
  if (!history.every((event, at) => isSameEvent(event, told[at]))) {
    warn("left as it is here, since both it and the file's copy have changed")
    return { id, known, events: [], isSkipped: true }
  }
  const renamed = id === state.id || known ? {} : { source_id: state.id }
  const events = told.slice(history.length).map((event, at) => ({
    ...event,
    task: id,
    // A file must not pass its word off as something that happened here.
    source: known ? IMPORT : event.source,
    data: {
      ...event.data,
      old: localised(event.data.old, landing),
      new: { ...localised(event.data.new, landing), ...(at === 0 && renamed) },
    },
  }))
  const replayed = events.length === 0 ? undefined : replay([...history, ...events]).get(id)
  if (!replayed) return { id, known, events }

  const wanted = localised({ ...state, id, ...(id !== state.id && { source_id: state.id }) }, landing)
  const lost = state.criteria.filter(
    ({ verify }, at) => verify !== null && wanted.criteria?.[at]?.verify === null,
  ).length
  if (lost > 0)
    warn(`${counted(lost, "criterion is", "criteria are")} now manual, since a verify command is never imported`)
  const byHand = differences(replayed, wanted)
  const change = { type: "edited", set: byHand, reason: "the file's copy differs from its events" } as const
  return {
    id,
    known,
    events: [
      ...events,
      ...(keysOf(byHand).length === 0 ? [] : importedEvent(replayed, change, stamp, isoTime(stamp.now), null)),
    ],
  }
}
