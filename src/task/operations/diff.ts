import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, Feedback, operation, toggle } from "../../contract/mod.ts"
import { columns, GitRefused, oneLine, ProgramMissing, Strings, type Style } from "../../platform/mod.ts"
import { NotARepository } from "../../project/mod.ts"
import { BranchNotFound, lookupErrors } from "../errors.ts"
import { ChangedFile, Diffstat, diffstatText } from "../landing/diffstat.ts"
import { ownChange } from "../landing/own-change.ts"
import { Status } from "../rules/task.ts"
import { few } from "../text/task.ts"
import { id } from "./shared.ts"

const coloured = (style: Style, patch: string): string =>
  patch.replace(/[^\n]+/g, (line) => {
    if (/^(diff --git|--- |\+\+\+ )/.test(line)) return style.bold(line)
    if (line.startsWith("@@")) return style.cyan(line)
    return line.startsWith("+") ? style.green(line) : line.startsWith("-") ? style.red(line) : line
  })

export const diff = operation({
  path: "task diff",
  description: "show a task's own change as a patch, with what is not committed and without its dependencies' work",
  effect: "reads",
  access: { reach: "project" },
  localOnly: true,
  unredacted: { patch: "it comes from the caller's own repository, and must apply" },
  input: Schema.Struct({ id, stat: toggle("list the files that changed, in place of the patch") }),
  cli: { positionals: ["id"] },
  output: Schema.Struct({
    id: Schema.String,
    status: Status,
    branch: Schema.String,
    head: Schema.String,
    diffstat: Diffstat,
    files: Schema.Array(ChangedFile),
    uncommitted: Strings,
    patch: Schema.optional(Schema.String),
  }),
  errors: [...lookupErrors, NotARepository, BranchNotFound, GitRefused, ProgramMissing],
  run: Effect.fnUntraced(function* ({ id, stat }) {
    const change = yield* ownChange(id, { wantsPatch: !stat })
    // Not in the answer, which stays a patch.
    if (change.patch === "") yield* (yield* Feedback).note(`${change.id} has changed no file.`)
    return change
  }),
  verbatim: true,
  render: ({ id, diffstat, files, uncommitted, patch }, style) =>
    patch !== undefined
      ? coloured(style, patch)
      : [
          ...columns(
            style,
            files.map(({ path, status, from, insertions, deletions }) => [
              status,
              insertions === null ? "binary" : `+${insertions} -${deletions}`,
              oneLine(from === undefined ? path : `${from} -> ${path}`),
            ]),
          ),
          diffstatText(diffstat),
          uncommitted.length > 0 && style.yellow(`not committed: ${few(uncommitted.map(oneLine), 10)}`),
          files.length > 0 && style.next(command`task diff ${id}`),
        ],
})
