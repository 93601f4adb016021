// A short id means something only in its own store, so every reference is renamed as it crosses.
import type { NewEvent, Patch } from "../rules/event.ts"
import type { Task } from "../rules/task.ts"

/** A link may name something that is no task, such as a URL. */
export type Rename = (reference: string, kind: "task" | "link") => string

const renamedIn = (patch: Patch, rename: Rename): Patch => {
  const task = (id: string) => rename(id, "task")
  const { parent, after, superseded_by, links, planned } = patch
  return {
    ...patch,
    ...(parent && { parent: task(parent) }),
    ...(after && { after: after.map(task) }),
    ...(superseded_by && { superseded_by: task(superseded_by) }),
    ...(links && { links: links.map((link) => ({ ...link, target: rename(link.target, "link") })) }),
    ...(planned && {
      planned: {
        ...planned,
        fields: {
          ...planned.fields,
          parent: planned.fields.parent && task(planned.fields.parent),
          after: planned.fields.after.map(task),
        },
      },
    }),
  }
}

export const renamed = <Event extends NewEvent>(event: Event, task: string, rename: Rename): Event => ({
  ...event,
  task,
  data: { ...event.data, old: renamedIn(event.data.old, rename), new: renamedIn(event.data.new, rename) },
})

export const referencesIn = (events: ReadonlyArray<NewEvent>): ReadonlySet<string> => {
  const found = new Set<string>()
  for (const event of events) renamed(event, event.task, (id) => found.add(id) && id)
  return found
}

// A task that is named and is not here stays in the log by its uid, so that the edge returns if the task arrives.
const ABSENT = "absent:"

export const absentTask = (uid: string): string => `${ABSENT}${uid}`
export const absentUid = (reference: string): string | undefined =>
  reference.startsWith(ABSENT) ? reference.slice(ABSENT.length) : undefined

/** A task without its references to those that `isHere` denies. */
export const withoutAbsent = (task: Task, isHere = (id: string) => absentUid(id) === undefined): Task => ({
  ...task,
  parent: task.parent !== null && isHere(task.parent) ? task.parent : null,
  after: task.after.filter(isHere),
  superseded_by: task.superseded_by !== null && isHere(task.superseded_by) ? task.superseded_by : null,
  links: task.links.filter(({ target }) => absentUid(target) === undefined),
})
