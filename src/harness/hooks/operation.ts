import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Ref from "effect/Ref"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  InvalidData,
  messageOf,
  operation,
  problemIn,
  required,
  Unavailable,
} from "../../contract/mod.ts"
import { pathsInMemory } from "../../graph/mod.ts"
import {
  fingerprinted,
  LoadedTexts,
  MOST_HOOK_TOKENS,
  nudge,
  textsLoaded,
  tokensIn,
  withHandover,
} from "../../loop/mod.ts"
import { byteSize, Machine, textOfFile, writeAtomically } from "../../platform/mod.ts"
import { AGENT_SESSIONS, Caller } from "../../project/mod.ts"
import { isOnServer, LockPatience, Store } from "../../store/mod.ts"
import { claimedTask } from "../../trace/mod.ts"
import { AGENT_NAMES, type AgentName } from "../agents/mod.ts"
import { type Asking, askingsFor } from "./askings.ts"
import {
  type ExitCodeSearch,
  endedTranscript,
  exitCodeSearch,
  type Occasion,
  occasionsOf,
  type Received,
  receive,
} from "./events.ts"
import { logHookFault } from "./fault-log.ts"
import { NOTES_FOLDER, PATHS_NOTE, type PathsNote, STAMPED_FILES, stampOf } from "./notes.ts"
import { LARGEST_EVENT_BYTES } from "./protocol.ts"

class BadHookInput extends InvalidData("bad_hook_input") {}
class HookTimedOut extends Unavailable("hook_timed_out") {}

/** An agent waits for its hooks, so they give up early. */
const PATIENCE_MS = 4000
const STORE_PATIENCE_MS = 700
const TOKENS = 600
const LEAST_TOKENS = 50

/** At a failure or a deployment, a reminder is worth its words even if an instruction file has them. */
const TELLS_RULES: ReadonlyArray<Asking["event"]> = ["session_start", "pre_read", "pre_edit"]

const findExitCode = ({ transcript, lengths, findIn }: ExitCodeSearch) =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const size = Number((yield* fs.stat(transcript)).size)
    if (size === 0) return undefined
    const file = yield* fs.open(transcript)
    for (const length of lengths) {
      yield* file.seek(Math.max(0, size - length), "start")
      const found = findIn(new TextDecoder().decode(yield* Effect.flatten(file.readAlloc(Math.min(length, size)))))
      if (found !== undefined || length >= size) return found
    }
    return undefined
  }).pipe(
    Effect.scoped,
    Effect.orElseSucceed(() => undefined),
  )

const contextFor = Effect.fnUntraced(function* (
  { subagent, protocol }: Received,
  occasions: ReadonlyArray<Occasion>,
  session: string,
  cwd: string,
) {
  const caller = yield* Caller
  // Outside a repository the active project would be chosen, whose memory is about something else.
  const root = Option.getOrUndefined(yield* caller.repository)?.root
  if (caller.project === undefined && root === undefined) return ""
  const said: Array<string> = []
  for (const occasion of occasions) {
    const task = occasion.kind === "claimed" ? claimedTask(occasion.command, occasion.output) : undefined
    if (task !== undefined) yield* (yield* Effect.promise(() => import("./claims.ts"))).linkSession(task, session)
    for (const asking of yield* askingsFor(occasion, cwd)) {
      const used = said.length === 0 ? 0 : Math.ceil(tokensIn(said.join("\n")))
      const texts =
        root !== undefined && TELLS_RULES.includes(asking.event) ? yield* textsLoaded(root, protocol.loads) : []
      const { inject_context, instruction } = yield* nudge
        .serve({
          ...(texts.length > 0 && (yield* isOnServer) && { loaded: fingerprinted(texts) }),
          budget: Math.max(LEAST_TOKENS, TOKENS - used),
          used,
          ...asking,
          session: subagent ? `${session}/${subagent}` : session,
        })
        .pipe(Effect.provideService(LoadedTexts, texts))
      said.push(...[inject_context ?? instruction ?? []].flat())
    }
  }
  return said.join("\n")
})

/** Brings the launcher's note up to date, if the store is the file in Orlop's home. Without it, reads only cost more. */
const notePaths = Effect.gen(function* () {
  const [fs, { join }, { home }, store] = yield* Effect.all([FileSystem, Path, Machine, Store])
  if (store.server || store.location !== join(home, STAMPED_FILES[0])) return
  const stateOf = (name: string) =>
    fs.stat(join(home, name)).pipe(
      Effect.flatMap(({ size, mtime }) => Effect.map(mtime, (mtime) => ({ size: Number(size), mtime }))),
      Effect.orElseSucceed(() => undefined),
    )
  // Taken first, so that a write during the read leaves the note stale.
  const stamp = stampOf(yield* Effect.forEach(STAMPED_FILES, stateOf))
  const file = join(home, NOTES_FOLDER, PATHS_NOTE)
  if ((yield* textOfFile(file)).includes(JSON.stringify(stamp))) return
  const note: PathsNote = { stamp, paths: yield* store.read(pathsInMemory) }
  yield* writeAtomically(file, JSON.stringify(note))
}).pipe(Effect.ignore)

const noticeFor = Effect.fnUntraced(function* (received: Received) {
  const [{ notice }, transcript] = [received.protocol, endedTranscript(received)]
  if (!notice || !transcript || !received.session) return null
  const { coldCacheNotice } = yield* Effect.promise(() => import("./cold-cache.ts"))
  const message = yield* coldCacheNotice(notice.transcripts, received.session, transcript)
  return message ? notice.reply(message) : null
})

const respond = Effect.fnUntraced(function* (registered: AgentName, fallback: Ref.Ref<object | null>) {
  const machine = yield* Machine
  const bytes = yield* machine.stdin
  if (bytes.length > LARGEST_EVENT_BYTES)
    return yield* new BadHookInput({ message: `the event is over the limit of ${byteSize(LARGEST_EVENT_BYTES)}` })
  const json = new TextDecoder().decode(bytes)
  const received = yield* Effect.try({
    try: () => receive(registered, json),
    // The parser's own message quotes the input.
    catch: (error) =>
      new BadHookInput({
        message: `stdin is not a hook's event: ${error instanceof SyntaxError ? "it is not JSON" : messageOf(error)}`,
      }),
  })
  if (received.moment === "turn_end") return yield* noticeFor(received)
  const search = exitCodeSearch(received)
  const occasions = occasionsOf(received, search && (yield* findExitCode(search)))
  if (occasions.length === 0) return null
  const { protocol, event, session, cwd = machine.cwd } = received
  if (session === undefined) return yield* new BadHookInput({ message: `the ${event} event has no session id` })
  const variable = AGENT_SESSIONS[protocol.name]?.variable
  const { project } = yield* Caller
  const context = yield* contextFor(received, occasions, session, cwd).pipe(
    Effect.flatMap((said) =>
      received.moment === "start" && said !== ""
        ? Effect.zipRight(Ref.set(fallback, protocol.reply(said, event)), withHandover(said, MOST_HOOK_TOKENS))
        : Effect.succeed(said),
    ),
    Effect.provide(Caller.layer({ via: "hook", project: project?.source === "--project" ? project.ref : undefined })),
    Effect.provideService(LockPatience, STORE_PATIENCE_MS),
    Effect.provideService(Machine, {
      ...machine,
      cwd,
      env: { ...machine.env, ...(variable && { [variable]: session }) },
    }),
  )
  if (occasions.some(({ kind }) => kind === "read")) yield* notePaths
  return context === "" ? null : protocol.reply(context, event)
})

export const hook = operation({
  path: "hook",
  description: "answer an agent harness's hook event, read from stdin; setup registers it",
  effect: "writes",
  localOnly: true,
  input: Schema.Struct({ harness: required(Schema.Literal(...AGENT_NAMES), "whose event it is") }),
  cli: { positionals: ["harness"] },
  output: Schema.Struct({ reply: Schema.NullOr(Schema.Object) }),
  errors: [BadUsage],
  verbatim: true,
  run: Effect.fnUntraced(function* ({ harness }) {
    if ((yield* Machine).interactive)
      return yield* new BadUsage({
        message: "your agent runs this, with its event as JSON on stdin; to see what it would be told, use graph nudge",
        hint: command`graph nudge --help`,
      })
    // The briefing, should time run out while its handover is gathered.
    const fallback = yield* Ref.make<object | null>(null)
    const reply = yield* respond(harness, fallback).pipe(
      Effect.timeoutFail({
        duration: PATIENCE_MS,
        onTimeout: () => new HookTimedOut({ message: `no answer in ${PATIENCE_MS} ms` }),
      }),
      Effect.catchAllCause((cause) => {
        const { _tag, message } = problemIn(cause)
        return Effect.zipRight(logHookFault({ harness, error: _tag, message }), fallback)
      }),
    )
    return { reply }
  }),
  render: ({ reply }) => (reply === null ? "" : JSON.stringify(reply)),
})
