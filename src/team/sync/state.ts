// How far a clone has got with sharing a project.
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { StringOrNull, Strings } from "../../platform/mod.ts"
import { homePath, type Unsent } from "../../project/mod.ts"
import {
  findAll,
  findOne,
  json,
  type Query,
  query,
  type RowOf,
  Text,
  TextOrNull,
  trusted,
  upsert,
} from "../../store/mod.ts"

/** What a person agreed to at `sync init`. */
export const Terms = Schema.Struct({
  /** The remote's name in the repository at `folder`. */
  remote: Schema.String,
  folder: Schema.String,
  /** Where it is pushed, without credentials. If the remote comes to lead elsewhere, nothing is sent. */
  url: Schema.String,
  /** Likewise if the repository's own settings for reaching it change, since they can name a program. */
  route: Schema.String,
  ref: Schema.String,
  usage: Schema.Boolean,
  /** The erasures from before it joined. They were not meant for the team, so they only keep things out of this clone. */
  own_erasures: Strings,
})
export type Terms = typeof Terms.Type

const Outbox = Schema.Struct({ cursor: Schema.Int, pending: Schema.Array(Schema.Int) })

const Progress = Schema.Struct({
  tasks: Outbox,
  memory: Outbox,
  /** The number of the remote's last file. */
  last_file: Schema.Int,
  /** The erasures that the remote is known to have. */
  erasures: Strings,
  /** The version of Orlop that could not read some record. Another one tries again. */
  unread_by: StringOrNull,
})
export type Progress = typeof Progress.Type

/** As if the remote had nothing. */
export const NO_PROGRESS: Progress = {
  tasks: { cursor: 0, pending: [] },
  memory: { cursor: 0, pending: [] },
  last_file: 0,
  erasures: [],
  unread_by: null,
}

export const NO_CHANGES: Unsent = { tasks: 0, memory: 0, erasures: 0 }

/** Something that a person should know of a sync. None is theirs to mend. */
export const Finding = Schema.Struct({
  kind: Schema.Literal("conflict", "cycle", "lost_claim", "renamed", "unread"),
  message: Schema.String,
})
export type Finding = typeof Finding.Type

/** The `head` of a remote that has no such ref. */
export const EMPTY = ""

const StateRow = {
  project_id: Text,
  machine: Text,
  terms: json(Terms),
  /** The last commit that was merged here. */
  head: TextOrNull,
  progress: json(trusted<Progress>()),
  /** Findings that the next `orlop sync` will show. */
  untold: json(Schema.Array(Finding)),
  tried_at: TextOrNull,
  synced_at: TextOrNull,
  /** When the costs were last summed. */
  totalled_at: TextOrNull,
}
export type State = RowOf<typeof StateRow>

export const loadState = (project: string): Query<State | undefined> =>
  findOne(StateRow)`select * from project_sharing where project_id = ${project}`

export const allStates: Query<ReadonlyArray<State>> = findAll(StateRow)`select * from project_sharing`

export const saveState = (state: State): Query =>
  upsert("project_sharing", "project_id", {
    ...state,
    terms: JSON.stringify(state.terms),
    progress: JSON.stringify(state.progress),
    untold: JSON.stringify(state.untold),
  })

/** Changes the state as it is now, if the project is still shared. */
export const updateState = (project: string, change: (state: State) => Partial<State>): Query =>
  Effect.flatMap(loadState(project), (state) => (state ? saveState({ ...state, ...change(state) }) : Effect.void))

export const deleteState = (project: string): Query =>
  query((sql) =>
    Effect.forEach(
      ["project_sharing", "shared_facts"],
      (table) => sql`delete from ${sql(table)} where project_id = ${project}`,
    ),
  )

/**
 * `joined` marks the machine on which a person agreed, and holds its id. A backup does not hold it, so a restored copy of the store never
 * syncs by itself, and never takes the ids of the machine that it came from.
 */
export const syncFile = (project: string, name: "mirror.git" | "lock" | "joined") => homePath("sync", project, name)
