import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  isStale,
  marked,
  operationWithLocalStep,
  optional,
  refreshField,
  required,
  textUpTo,
  wholeNumber,
  withDefault,
} from "../../contract/mod.ts"
import { fileErrors, GitRefused, isoTime, ProgramMissing, slashed, sumOf } from "../../platform/mod.ts"
import { callerRepository, NotARepository, projectErrors } from "../../project/mod.ts"
import { corpusErrors, inFreshCorpus, listSessions, Stints, shortId, summarise } from "../../trace/mod.ts"
import { Answer, answerText, rangesOf } from "./answer.ts"
import { type Credit, creditsFor } from "./attribution.ts"
import { Code } from "./code.ts"
import { historyOf } from "./history.ts"
import { storiesOf } from "./story.ts"
import { codeOf, LineNotFound } from "./target.ts"

const Args = Schema.Struct({
  target: required(textUpTo(4096), "FILE, FILE:LINE, FILE:FROM-TO or a commit"),
  limit: withDefault(wholeNumber(1, 1000), 10, "how many sessions"),
  ...refreshField,
})

/** Without git, all that can be told is who edited a file at that path. */
const byPathAlone = Effect.fnUntraced(function* (target: string) {
  if (/:\d+(?:-\d+)?$|^[0-9a-f]{7,}$|^HEAD\b/.test(target))
    return yield* new BadUsage({
      message: "a line or a commit needs git, which a server or a sandbox's tool does not run; ask from your shell",
      hint: command`why ${target}`,
    })
  const repository = (yield* callerRepository) ?? null
  const checkouts = repository ? [repository.root] : []
  const path = slashed(target)
    .replace(`${slashed(repository?.root ?? ".")}/`, "")
    .replace(/^\.\//, "")
  const files = [{ paths: [path], lines: [], hunks: [], respacings: [] }]
  return { kind: "path", repository, checkouts, files, commits: [] } satisfies Code
})

const authorsOf = Effect.fnUntraced(function* (credits: ReadonlyArray<Credit>, { kind }: Code) {
  if (credits.length === 0) return []
  const storyOf = yield* storiesOf(credits.map(({ call }) => call))
  const summaries = yield* summarise(yield* listSessions({ sessions: credits.map(({ session }) => session) }))
  const stints = yield* (yield* Stints).load
  return credits.flatMap(({ session, evidence, call, lines, written, commits }) => {
    const summary = summaries.find(({ session_id }) => session_id === session)
    if (!summary) return []
    const story = storyOf(call)
    const stint = stints.find((each) => each.session === session && each.start <= call.at && call.at <= each.end)
    return {
      ...{ session_id: session, agent: summary.agent, title: summary.title, evidence },
      ...{ lines: lines.length, lines_written: written, ranges: kind === "commit" ? [] : rangesOf(lines), commits },
      ts: call.at > 0 ? isoTime(call.at) : null,
      ...story,
      task: stint?.task ?? null,
      cost_usd: summary.cost_usd,
      open: command`trace show ${shortId(session)} --step ${story.step_id ?? 1}`,
    }
  })
})

export const why = operationWithLocalStep({
  path: "why",
  description: "show which sessions wrote a file, line or commit, and why",
  effect: "reads",
  access: { reach: "transcripts", sandbox: true },
  coreTool: ["target"],
  input: Schema.Struct({ ...Args.fields, code: marked("report", optional(Code, "what git knows of the target")) }),
  cli: { positionals: ["target"], negatable: ["refresh"], textDefaults: { limit: 5 } },
  output: Answer,
  errors: [
    ...corpusErrors,
    ...projectErrors,
    ...fileErrors,
    BadUsage,
    NotARepository,
    LineNotFound,
    GitRefused,
    ProgramMissing,
  ],
  local: { args: Args, run: (args, send) => Effect.flatMap(codeOf(args.target), (code) => send({ ...args, code })) },
  run: ({ target, limit, refresh, code: given }) =>
    Effect.gen(function* () {
      const code = given ?? (yield* byPathAlone(target))
      const { edits, makers } = yield* historyOf(code)
      const credits = creditsFor(code, edits, makers)
      const lines = sumOf(code.files, ({ hunks }) => sumOf(hunks, ({ from, to }) => to - from + 1))
      const [only, another] = code.commits
      const isOne = only && !another && code.files.every(({ hunks }) => hunks.every(({ commit }) => commit !== null))
      return {
        target,
        kind: code.kind,
        lines,
        unknown_lines: lines - sumOf(credits, (credit) => credit.lines.length),
        commit: isOne
          ? { hash: only.hash, subject: only.subject, author: only.author, ts: isoTime(only.authored) }
          : null,
        sessions: yield* authorsOf(credits.slice(0, limit), code),
        more: Math.max(0, credits.length - limit),
      }
    }).pipe(inFreshCorpus({ refresh })),
  isPartial: isStale,
  render: answerText,
})
