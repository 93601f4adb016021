import type { SqlClient } from "@effect/sql/SqlClient"
import type { Fragment } from "@effect/sql/Statement"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../contract/mod.ts"
import { folderKey, type Span } from "../../platform/mod.ts"
import {
  Caller,
  callerRepository,
  currentProject,
  type Focus,
  type Link,
  type ProjectError,
  Projects,
  type Repository,
  tenureOf,
} from "../../project/mod.ts"
import { jsonList } from "../../store/mod.ts"
import { agentName } from "../agents/mod.ts"

/** A repository, by either identity. `root` also takes in the sessions under a folder that are in no repository. */
export interface Place {
  readonly git_dir: string | null
  readonly remote: string | null
  readonly root?: string
  /** Its path was another repository's before or after these times, and so were the sessions there. */
  readonly since?: number
  readonly until?: number
}

/** Which sessions a report is about. Each field that is set narrows it. */
export interface Selection {
  readonly agent?: string
  readonly sessions?: ReadonlyArray<string>
  readonly places?: ReadonlyArray<Place>
}

export const ALL_TIME: Span = { start: 0, end: Number.MAX_SAFE_INTEGER }

export const isEverything = ({ agent, sessions, places }: Selection): boolean => !agent && !sessions && !places

const withKeys = ({ git_dir, remote, root, since = ALL_TIME.start, until = ALL_TIME.end }: Place) => ({
  since,
  until,
  git_dir,
  remote,
  key: git_dir && folderKey(git_dir),
  under: root && `${folderKey(root)}/`,
})

/** A condition on the catalog's `sessions` table. */
export const selected = (sql: SqlClient, { agent, sessions, places }: Selection): Fragment =>
  sql.and([
    "true",
    ...(agent ? [sql`sessions.agent = ${agentName(agent)}`] : []),
    ...(sessions ? [sql`sessions.id in ${jsonList(sql, sessions)}`] : []),
    ...(places
      ? [
          sql`exists (
            select 1 from json_each(${JSON.stringify(places.map(withKeys))})
            where case when sessions.git_dir = value ->> 'git_dir' or sessions.place_key = value ->> 'key'
              then coalesce(sessions.ended_at, 0) between value ->> 'since' and (value ->> 'until') - 1
              else sessions.remote = value ->> 'remote'
                or (sessions.git_dir is null and instr(coalesce(sessions.place_key, sessions.cwd || '/'), value ->> 'under') = 1)
              end)`,
        ]
      : []),
  ])

/** Projects only add to what is known of a repository, so a store that is out of reach stops no report or pass. */
export const knownLinks = (focus?: Focus): Effect.Effect<ReadonlyArray<Link>, never, Projects> =>
  Effect.flatMap(Projects, ({ registry, about }) =>
    Effect.match(focus ? about(focus) : registry, { onSuccess: ({ links }) => links, onFailure: () => [] }),
  )

/** A repository with its worktrees and clones. */
export const placeOfRepository = (repository: Repository): Effect.Effect<Place, never, Projects> =>
  Effect.map(knownLinks({ repositories: [repository] }), (links) => ({
    git_dir: repository.git_dir,
    remote: repository.remote,
    ...tenureOf(links, repository, repository),
  }))

/** The repositories of a project. */
export const placesOfProject = Effect.fnUntraced(function* (
  projectId: string,
): Effect.fn.Return<ReadonlyArray<Place>, StoreError, Projects | Caller> {
  const { about } = yield* Projects
  const own = (yield* about({ links_of: [projectId] })).links.filter(({ project_id }) => project_id === projectId)
  const { links } = yield* about({ repositories: own.map(({ git_dir }) => ({ git_dir, remote: null })) })
  const current = yield* callerRepository
  return own.map((link) => ({ git_dir: link.git_dir, remote: link.remote, ...tenureOf(links, link, current) }))
})

/** Transcripts span projects, so a report covers them all unless the caller asked for one project by name. */
export const askedPlaces: Effect.Effect<
  ReadonlyArray<Place> | undefined,
  ProjectError | StoreError,
  Projects | Caller
> = Effect.gen(function* () {
  const { project } = yield* Caller
  if (project === undefined || project.source === "ORLOP_PROJECT") return undefined
  const own = yield* currentProject
  return own ? yield* placesOfProject(own.id) : []
})
