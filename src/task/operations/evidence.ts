import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, ioFailed, operation, operationWithLocalStep, optional, required } from "../../contract/mod.ts"
import {
  byteSize,
  commitOf,
  InvalidFile,
  Machine,
  resolvePath,
  same,
  sha256,
  standsFor,
  statOf,
} from "../../platform/mod.ts"
import { callerRepository } from "../../project/mod.ts"
import { CriterionNotFound, EvidenceNotFound, guardErrors, lookupErrors } from "../errors.ts"
import { heldByAnother, requireReason, unless } from "../rules/acting.ts"
import { criterionAt } from "../rules/criteria.ts"
import { Index, Line, Name } from "../rules/fields.ts"
import type { Evidence } from "../rules/task.ts"
import { TaskView } from "../storage/views.ts"
import { briefly } from "../text/task.ts"
import { as, changesTask, changeTask, id, overridable, requestFor, short } from "./shared.ts"

const LARGEST_FILE_BYTES = 256_000_000

const fileAt = Effect.fnUntraced(function* (given: string) {
  const path = yield* resolvePath(given)
  const info = yield* statOf(path)
  if (info?.type !== "File") return undefined
  if (info.size > LARGEST_FILE_BYTES) {
    return yield* new InvalidFile({ message: `${given} is over the limit of ${byteSize(LARGEST_FILE_BYTES)}` })
  }
  const root = (yield* callerRepository)?.root ?? (yield* Machine).cwd
  const relative = (yield* Path).relative(root, path)
  const bytes = yield* Effect.mapError((yield* FileSystem).readFile(path), ioFailed(`read ${given}`))
  return { kind: "file", ref: relative.startsWith("..") ? path : relative, sha256: sha256(bytes) } as const
})

/** Works out what a reference is, and pins it: a file by its hash, a commit by its full id. */
const identify = Effect.fnUntraced(function* (ref: string) {
  if (/^https?:\/\/\S+$/i.test(ref)) return { kind: "url", ref } as const
  if (/^session:\S+$/.test(ref)) return { kind: "session", ref } as const
  const file = yield* fileAt(ref)
  if (file) return file
  // At the top, since a sandboxed agent can make any folder beneath it pass for a repository with its own settings.
  const repository = yield* callerRepository
  const commit = repository ? yield* commitOf(repository.root, ref.replace(/^commit:/, "")) : null
  if (commit !== null) return { kind: "commit", ref: commit } as const
  return yield* new EvidenceNotFound({
    message: `${ref} is not a file, a commit of this repository, a URL or session:ID`,
  })
})

const evidenceArgs = {
  id,
  ref: required(Line, "a commit, a file, a URL or session:ID"),
  criterion: optional(Index, "the criterion that it proves"),
  as,
}

export const evidence = operationWithLocalStep({
  path: "task evidence",
  description: "attach proof to a task: a commit, a file's hash, a URL or a session",
  effect: "writes",
  access: { reach: "project", sandbox: "whole" },
  input: Schema.Struct({
    ...evidenceArgs,
    kind: required(Schema.Literal("commit", "file", "url", "session"), "what the reference is"),
    sha256: optional(Name, "a file's hash"),
  }),
  cli: { positionals: ["id", "ref"] },
  output: TaskView,
  errors: [...lookupErrors, CriterionNotFound, EvidenceNotFound, InvalidFile],
  local: {
    args: Schema.Struct(evidenceArgs),
    run: (args, send) => Effect.flatMap(identify(args.ref.trim()), (found) => send({ ...args, ...found })),
  },
  run: ({ kind, ref, sha256, criterion, ...input }) =>
    changeTask(input, function* (task) {
      if (criterion !== undefined) yield* criterionAt(task, criterion)
      const added: Evidence = { kind, ref, criterion: criterion ?? null, ...(sha256 && { sha256 }) }
      return task.evidence.some((each) => same(each, added))
        ? []
        : [{ type: "attached", set: { evidence: [...task.evidence, added] } }]
    }),
  render: briefly("added evidence to"),
})

const SHORTEST_COMMIT = 4

export const unevidence = operation({
  ...changesTask,
  path: "task unevidence",
  description: "withdraw a piece of proof, saying why",
  input: Schema.Struct({
    id,
    ref: required(Line, "the reference as task show prints it, or the start of a commit"),
    ...overridable,
  }),
  cli: { positionals: ["id", "ref"], short },
  errors: [...guardErrors, EvidenceNotFound],
  run: (input) =>
    changeTask(requestFor("unevidence", input, "id", "ref"), function* (task, by) {
      const wanted = input.ref.trim().replace(/^(\.\/|commit:)/, "")
      const isMeant = ({ kind, ref }: Evidence) =>
        ref === wanted ||
        standsFor(input.ref, ref) ||
        (kind === "commit" && wanted.length >= SHORTEST_COMMIT && ref.startsWith(wanted))
      if (!task.evidence.some(isMeant)) {
        return yield* new EvidenceNotFound({
          message: `${task.id} has no evidence ${input.ref}; it has ${task.evidence.map(({ ref }) => ref).join(", ") || "none"}`,
          hint: command`task show ${task.id} ${by.as}`,
        })
      }
      yield* requireReason(by, "withdrawing evidence", "why it no longer holds")
      const kept = task.evidence.filter((each) => !isMeant(each))
      return yield* unless([heldByAnother(task, by)], by, [{ type: "detached", set: { evidence: kept } }])
    }),
  render: briefly("withdrew evidence from"),
})
