import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { command, NoArguments, operationWithLocalStep, personOnly, toggle } from "../../../contract/mod.ts"
import { instructionFiles } from "../../../graph/mod.ts"
import {
  counted,
  InvalidFile,
  loadRedact,
  oneLine,
  StringOrNull,
  Strings,
  type Style,
  stripControls,
} from "../../../platform/mod.ts"
import { callerRepository, NotARepository, projectErrors } from "../../../project/mod.ts"
import { type Lesson, shortLessonId } from "../lesson.ts"
import { changeTo, diffOf } from "../patch/change.ts"
import { failingIn } from "../patch/failing.ts"
import { replaceFile, requireWritable, targetsIn } from "../patch/files.ts"
import { goneFrom } from "../patch/gone.ts"
import { Finding, mentionsIn } from "../patch/mentions.ts"
import { ENDED, LeftOut, Offer, offers } from "../patch/offers.ts"
import { learnList } from "./list.ts"

const Patch = Schema.Struct({
  /** The main instruction file, from the repository's top. Null from a server, which has only the lessons. */
  file: StringOrNull,
  /** Those that the diff changes. Agents that read separate files each get the lessons. */
  changed: Strings,
  diff: Schema.String,
  written: Schema.Boolean,
  /** The lines of the section, the best borne out first. */
  lessons: Schema.Array(Offer),
  /** The accepted lessons that it does not have. */
  left_out: Schema.Array(LeftOut),
  findings: Schema.Array(Finding),
  warnings: Strings,
})
type Patch = typeof Patch.Type

const onceEach = <A extends { readonly id: string }>(all: ReadonlyArray<A>): ReadonlyArray<A> => [
  ...new Map(all.map((each) => [each.id, each])).values(),
]

const findingsIn = Effect.fnUntraced(function* (root: string, lessons: ReadonlyArray<Lesson>) {
  const files = (yield* instructionFiles(root)).map(({ path, text }) => ({ path, mentions: mentionsIn(text) }))
  const failing = files.flatMap(({ path, mentions }) => failingIn(path, mentions, lessons))
  const gone = (yield* goneFrom(root, files)).toSorted((a, b) =>
    a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1,
  )
  return [...failing, ...gone]
})

const repositoryTop = Effect.gen(function* () {
  const root = (yield* callerRepository)?.root
  if (root === undefined)
    return yield* new NotARepository({
      message: "this is not a git repository, so it has no instruction file to patch",
    })
  return yield* Effect.orElseSucceed((yield* FileSystem).realPath(root), () => root)
})

const patchWith = Effect.fnUntraced(function* (root: string, offered: Patch, write: boolean) {
  const [{ join }, redact] = [yield* Path, yield* loadRedact]
  const known = (yield* Effect.catchTag(learnList.serve({ status: "any" }), "usage", Effect.die)).lessons
  const { targets, warnings } = yield* targetsIn(root)
  const wanted = offered.lessons.flatMap((offer) =>
    known.filter(({ id }) => id === offer.id).map((lesson) => ({ ...offer, lesson })),
  )
  const changes = yield* Effect.forEach(targets, (target) =>
    Either.mapLeft(changeTo(target, wanted), (why) => new InvalidFile({ message: `${target.path} ${why}` })),
  )
  const changed = changes.filter(({ before = "", after }) => before !== after)
  if (write) {
    for (const { path } of changed) yield* requireWritable(join(root, path))
    for (const { path, after } of changed) yield* replaceFile(join(root, path), after)
  }
  const lessons = onceEach(changes.flatMap((change) => change.lessons))
  const leftOut = onceEach(changes.flatMap((change) => change.leftOut))
  const isEnded = (lesson: Lesson) => offered.left_out.some(({ id, reason }) => id === lesson.id && reason === ENDED)
  const diff = changed.map((change) => diffOf(change, redact)).join("")
  const isSpoilt = !write && redact(diff) !== diff
  return {
    file: targets[0]?.path ?? null,
    changed: changed.map(({ path }) => path),
    diff,
    written: write && changed.length > 0,
    lessons,
    left_out: [...offered.left_out, ...leftOut.filter(({ id }) => !lessons.some((each) => each.id === id))],
    findings: yield* findingsIn(
      root,
      known.filter((lesson) => !isEnded(lesson)),
    ),
    warnings: [...warnings, ...(isSpoilt ? ["a secret in the diff is hidden, so only --write can apply it"] : [])],
  }
})

const notesOn = ({ file, changed, written, lessons, left_out, findings, warnings }: Patch): ReadonlyArray<string> => [
  ...warnings.map((warning) => `warning: ${warning}`),
  ...findings.map(({ file, line, reason, evidence }) => `${file}:${line}: ${reason} (${evidence})`),
  ...left_out.map(({ id, reason }) => `Left out ${shortLessonId(id)}: ${reason}.`),
  changed.length > 0
    ? `${changed.join(" and ")} ${written ? `now ${changed.length > 1 ? "have" : "has"}` : "would have"} ${counted(lessons.length, "lesson")}.`
    : lessons.length + left_out.length > 0
      ? `Nothing to change in ${file}.`
      : "No lesson is accepted, so there is nothing to add.",
]

const painted = (line: string, style: Style): string =>
  line.startsWith("+") ? style.green(line) : line.startsWith("-") ? style.red(line) : line

export const learnPatch = operationWithLocalStep({
  path: "learn patch",
  description: "print a diff that adds accepted lessons to AGENTS.md or CLAUDE.md, and point at lines there that fail",
  effect: "writes",
  access: { reach: "project" },
  idempotent: true,
  input: NoArguments,
  output: Patch,
  errors: [...projectErrors, NotARepository, InvalidFile],
  verbatim: true,
  local: {
    args: Schema.Struct({ write: personOnly(toggle("apply the diff")) }),
    run: Effect.fnUntraced(function* ({ write }, send) {
      return yield* patchWith(yield* repositoryTop, yield* send({}), write)
    }),
  },
  run: () =>
    Effect.map(offers, (offered) => ({
      ...{ file: null, changed: [], diff: "", written: false, findings: [], warnings: [] },
      ...offered,
    })),
  render: (patch, style) => {
    const notes = notesOn(patch).map((note) => oneLine(stripControls(note)))
    if (patch.diff === "" || patch.written)
      return [...notes, style.next(patch.lessons.length > 0 ? command`learn stats` : command`learn review`)]
    const next = command`learn patch --write`
    // `git apply` and `patch` skip comments above a diff.
    if (style.width === Number.POSITIVE_INFINITY)
      return [...[...notes, `Apply it at the repository's top, or run: ${next}`].map((note) => `# ${note}`), patch.diff]
    return [...patch.diff.split("\n").map((line) => painted(line, style)), ...notes, style.next(next)]
  },
})
