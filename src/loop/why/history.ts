// Reads from the corpus the edits of some files and the calls that made some commits.
import * as Effect from "effect/Effect"
import {
  exists,
  folderKey,
  groupBy,
  type JsonObject,
  MINUTE_MS,
  objectOf,
  parseJson,
  unique,
} from "../../platform/mod.ts"
import {
  excludedAmong,
  excludedFolders,
  folderArgumentIn,
  listSessions,
  mayBeOneRemote,
  openViews,
  placeOfRepository,
  rootOf,
} from "../../trace/mod.ts"
import { isEditTool } from "../edits.ts"
import type { Call, Edit } from "./attribution.ts"
import { changesIn, commandIn } from "./changes.ts"
import type { Code } from "./code.ts"
import { COMMITTING, hasMade, suspectsOf } from "./commits.ts"
import { absolutePath, locate, type Whereabouts } from "./places.ts"

interface CallRow extends Call {
  readonly id: string
  readonly tool: string
  readonly input: string
}

interface ResultRow {
  readonly session: string
  readonly id: string
  readonly failed: boolean
  readonly exit_code: number | null
  readonly at: number | null
  readonly output: string
}

/** Most calls that name a file only read it. */
const MAY_WRITE = "File:|<<|sed |perl |write|echo |printf "

const CALLS = `
  select session_id as session, coalesce(epoch_ms(ts), 0) as at, source_id, step_seq, tool_use_id as id,
    tool_name as tool, input
  from _calls
  where coalesce(epoch_ms(ts), 0) <= $3::DOUBLE and (regexp_matches(input, $1)
    or (regexp_matches(input, $2) and (regexp_matches(tool_name, '(?i)edit|write|patch|replace|create|diff|insert') or regexp_matches(input, '${MAY_WRITE}'))))`

/** Naming the pieces lets DuckDB pass over the others' output, which is most of the corpus. */
const results = (output: string, pieces: string) => `
  select session_id as session, tool_use_id as id, coalesce(is_error, false) as failed, exit_code, epoch_ms(result_ts) as at,
    ${output} as output
  from _stored_results where piece in (${pieces}) and tool_use_id in (select unnest(from_json(?, '["VARCHAR"]')))`

const PIECES = "select piece, source_id from _pieces"
const NEVER = String.raw`^\b\B`
const OUTPUT_READ = 20_000

const nameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1).normalize("NFC")

/** What came after a commit cannot have written it. A whole file is also told with its later edits. */
const lastRelevant = ({ kind, files, commits }: Code): number =>
  kind === "commit" || (kind === "lines" && files.every(({ hunks }) => hunks.every(({ commit }) => commit !== null)))
    ? [
        ...commits.map(({ committed }) => committed),
        ...files.flatMap(({ respacings }) => respacings.map(({ until }) => until)),
      ].reduce((a, b) => Math.max(a, b), 0) + MINUTE_MS
    : Number.MAX_SAFE_INTEGER

/** Where each session worked. One in a folder that `trace.exclude` names is left out, even if it was read before. */
const whereaboutsOf = Effect.fnUntraced(function* (ids: ReadonlyArray<string>, { repository }: Code) {
  const sessions = yield* listSessions({ sessions: ids })
  const barred = new Set(yield* excludedAmong(yield* excludedFolders, sessions))
  const places = repository ? [yield* placeOfRepository(repository)] : undefined
  const here = new Set((yield* listSessions({ sessions: ids, places })).map(({ id }) => id))
  const onDisk = new Set(yield* Effect.filter(unique(sessions.flatMap(({ git_dir }) => git_dir ?? [])), exists))
  return new Map(
    sessions
      .filter((session) => !barred.has(session))
      .map(({ id, cwd, git_dir, remote }): [string, Whereabouts] => {
        const ours = repository?.remote ?? null
        const isAnother = remote !== null && ours !== null ? !mayBeOneRemote(remote, ours) : onDisk.has(git_dir ?? "")
        const top = git_dir && rootOf(git_dir)
        return [id, { cwd, top, repository: here.has(id) ? "this" : isAnother ? "another" : "unknown" }]
      }),
  )
})

/** A call with its input parsed, and the place that its session worked in. */
interface PlacedCall extends Omit<CallRow, "input"> {
  readonly input: JsonObject
  readonly where: Whereabouts
}

/** What some calls set out to write to the files that were asked about. */
const editsBy = (calls: ReadonlyArray<PlacedCall>, code: Code) => {
  const named = code.files.flatMap((file) => file.paths.map((path) => ({ file, path })))
  const byName = groupBy(named, ({ path }) => nameOf(path).toLowerCase())
  const checkouts = code.checkouts.map(folderKey)
  return calls.flatMap((call) => {
    const moved = /^\s*cd +["']?([^\s"';&]+)/.exec(commandIn(call.input))?.[1]
    return changesIn(call.tool, call.input).flatMap((change) => {
      const changed = absolutePath(change.path, moved ?? folderArgumentIn(call.input), call.where.cwd)
      return (byName.get(nameOf(changed).toLowerCase()) ?? []).flatMap(({ file, path }) => {
        const located = locate(changed, path, call.where, checkouts)
        return located ? ({ ...change, ...located, call, file } satisfies Edit) : []
      })
    })
  })
}

/** A command may write its file and then fail at something else. One that was refused has no exit code. */
const tookEffect = ({ tool, input }: PlacedCall, end: ResultRow | undefined): boolean =>
  !end?.failed || (end.exit_code !== null && !isEditTool(tool) && !commandIn(input).includes("*** Begin Patch"))

/** The edits that took effect, and for each commit the calls that made it. */
export const historyOf = Effect.fnUntraced(function* (code: Code) {
  const views = yield* openViews([CALLS, PIECES, results("", "")])
  const names = unique(
    code.files.flatMap(({ paths }) => paths).map((path) => JSON.stringify(nameOf(path)).slice(1, -1)),
  )
  const rows = yield* views.rows<CallRow>(CALLS, [
    // In JSON, a line break before `git` ends in a letter.
    code.commits.length > 0 ? COMMITTING.replaceAll(String.raw`\bg`, "g") : NEVER,
    names.map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|") || NEVER,
    lastRelevant(code),
  ])
  const whereabouts = yield* whereaboutsOf(unique(rows.map(({ session }) => session)), code)
  const calls = rows.flatMap(({ input, ...row }) => {
    const where = whereabouts.get(row.session)
    return where ? { ...row, where, input: objectOf(parseJson(input)) } : []
  })

  const edits = editsBy(calls, code)
  const isCommitting = new RegExp(COMMITTING)
  const suspects = suspectsOf(
    code.commits,
    calls
      .map((call) => ({ ...call, command: commandIn(call.input), isHere: call.where.repository === "this" }))
      .filter(({ command }) => isCommitting.test(command)),
  )

  const pieces = groupBy(yield* views.rows<{ piece: number; source_id: number }>(PIECES), (row) => row.source_id)
  const outcomesOf = Effect.fnUntraced(function* (asked: ReadonlyArray<Omit<CallRow, "input">>, output: string) {
    const holding = unique(asked.map(({ source_id }) => source_id)).flatMap((source) => pieces.get(source) ?? [])
    const ids = JSON.stringify(unique(asked.map(({ id }) => id)))
    const sql = results(output, holding.map(({ piece }) => piece).join())
    const found = holding.length > 0 ? yield* views.rows<ResultRow>(sql, [ids]) : []
    const byCall = new Map(found.map((row) => [`${row.session} ${row.id}`, row]))
    return ({ session, id }: Omit<CallRow, "input">) => byCall.get(`${session} ${id}`)
  })
  const endOf = yield* outcomesOf([...edits.map(({ call }) => call), ...suspects.flatMap(({ parts }) => parts)], "''")
  const outputOf = yield* outcomesOf(
    suspects.flatMap(({ open }) => open),
    `right(coalesce(content, error_text, ''), ${OUTPUT_READ})`,
  )

  const makers = suspects.map(({ commit, sure, open, parts }): [string, ReadonlyArray<Call>] => {
    const seen = open.filter((call) => {
      const outcome = outputOf(call)
      return outcome && hasMade(commit, call, outcome)
    })
    const squashed = parts.filter((call) => call.where.repository !== "another" && !endOf(call)?.failed)
    return [commit.hash, sure ? [sure] : [...seen, ...squashed]]
  })
  return { edits: edits.filter(({ call }) => tookEffect(call, endOf(call))), makers: new Map(makers) }
}, Effect.scoped)
