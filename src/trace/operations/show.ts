import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  command,
  isStale,
  NonBlank,
  notReadField,
  operation,
  optional,
  toggle,
  wholeNumber,
} from "../../contract/mod.ts"
import { costInWords, loadPrices } from "../../model/mod.ts"
import { counted, labelled, localTime, oneLine, type Style, truncate, wrap } from "../../platform/mod.ts"
import { corpusErrors, sessionErrors } from "../errors.ts"
import { gistOf, speakerOf, Turn, turnOf } from "../export/conversation.ts"
import { hasFailure, Paging, pageOf } from "../export/paging.ts"
import type { WholeStep } from "../export/step.ts"
import { storedSession } from "../export/stored-session.ts"
import { Course, courseOf } from "../profile/course.ts"
import { diagnose } from "../rules/failure-signature.ts"
import { findSession, shortId } from "../storage/sessions.ts"
import { SessionSummary, summarise } from "../usage/session-summaries.ts"
import { answering, corpusFlag, rawField, rawIf, readerFields, sessionField } from "./shared.ts"

const NEIGHBOURS = 2
const WIDEST = 160
const PAGE_STEPS = 100
const END_STEPS = 200

const turnLines = (turn: Turn, style: Style, whole: boolean): ReadonlyArray<string> => {
  const width = Math.min(style.width, whole ? Number.POSITIVE_INFINITY : WIDEST)
  const indented = (text: string, indent: number) =>
    wrap(text, style.width - indent).map((line) => `${" ".repeat(indent)}${line}`.trimEnd())
  const brief = (text: string, indent: number) =>
    " ".repeat(indent) + truncate(oneLine(text.slice(0, 4 * WIDEST)), width - indent)
  const isSaid = turn.source === "agent" || turn.author === "human"
  const message = turn.message.trim()
  const paint = turn.author === "human" && !turn.subagent ? style.green : isSaid ? style.cyan : style.dim
  return [
    `${paint(style.bold(speakerOf(turn)))} ${style.dim(`#${turn.step_id}${turn.ts ? ` ${localTime(turn.ts).slice(11)}` : ""}`)}`,
    ...(whole && turn.reasoning ? indented(turn.reasoning, 2).map(style.dim) : []),
    ...(message === ""
      ? []
      : whole || (isSaid && !turn.subagent)
        ? indented(message, 2)
        : [style.dim(brief(message, 2))]),
    ...turn.calls.flatMap(({ tool, input, result }) => {
      const mark = result?.is_error ? style.red("✗") : style.dim("▸")
      if (whole)
        return [
          `  ${mark} ${style.bold(tool)}`,
          ...indented(JSON.stringify(input, null, 2), 4),
          ...indented(result?.content ?? "", 4).map(style.dim),
        ]
      const why = result?.is_error ? diagnose({ tool, text: result.content }).lines.slice(0, 2) : []
      return [
        `  ${mark} ${truncate(`${tool} ${oneLine(gistOf(input).slice(0, 4 * WIDEST))}`, width - 4)}`,
        ...why.map((line) => style.red(brief(line, 4))),
      ]
    }),
    ...turn.observations.flatMap(({ content }) => (whole ? indented(content, 4) : [brief(content, 4)]).map(style.dim)),
  ]
}

export const traceShow = operation({
  path: "trace show",
  description: "read a session as a conversation, with secrets redacted",
  effect: "reads",
  access: { reach: "transcripts", sandbox: true, explorer: true },
  input: Schema.Struct({
    ...sessionField,
    step: optional(wholeNumber(1), "only this step, whole, between its neighbours"),
    errors: toggle("only the steps in which a tool call failed"),
    full: toggle("show every step, with its reasoning and its calls' arguments and output"),
    ends: optional(
      wholeNumber(1),
      `unless paged, only so many steps from each end (default for plain text: ${END_STEPS})`,
    ),
    limit: optional(wholeNumber(1), `show one page of this many steps (default with --page or --at: ${PAGE_STEPS})`),
    page: optional(wholeNumber(1), "which page to show"),
    at: optional(NonBlank, "show the page that holds this step, by its number, its uuid or a tool call's id"),
    ...rawField,
    ...readerFields,
  }),
  cli: {
    positionals: ["session"],
    negatable: ["refresh"],
    textDefaults: { ends: END_STEPS },
    overrideTextDefaults: ["errors", "full"],
  },
  output: Schema.Struct({
    session: SessionSummary,
    steps: Schema.Array(Turn),
    paging: Schema.optional(Paging),
    /** Given with a page, and about the whole session. */
    course: Schema.optional(Course),
    ...notReadField,
  }),
  errors: [...corpusErrors, ...sessionErrors],
  run: ({ session: typed, step, errors, ends, limit, page, at, raw, ...input }) =>
    Effect.gen(function* () {
      const record = yield* findSession(typed)
      const prices = yield* loadPrices
      const session = yield* Effect.orDie(Effect.head(summarise([record])))
      const turnsOf = (steps: ReadonlyArray<WholeStep>) => steps.map((each) => turnOf(each, prices))
      if ((limit ?? page ?? at) === undefined) {
        const between = step === undefined ? undefined : ([step - NEIGHBOURS, step + NEIGHBOURS] as const)
        const { steps } = yield* storedSession(record, { between, onlyFailed: errors, ends })
        return { session, steps: turnsOf(steps) }
      }
      // A page comes with the course of the whole session.
      const whole = yield* storedSession(record, "steps")
      const matching = whole.steps
        .filter(({ step_id }) => step === undefined || Math.abs(step_id - step) <= NEIGHBOURS)
        .filter((each) => !errors || hasFailure(each))
      const { steps, paging } = pageOf(whole, matching, { limit: limit ?? PAGE_STEPS, page, at }, prices)
      return { session, steps: turnsOf(steps), paging, course: yield* courseOf(record.id, whole.steps, prices) }
    }).pipe(rawIf(raw), answering({ ...input, session: typed })),
  isPartial: isStale,
  render: ({ session, steps, paging }, style, { full, step, errors, at, corpus_root }) => {
    const [id, corpus] = [shortId(session.session_id), corpusFlag(corpus_root)]
    const gapBefore = ({ step_id }: Turn, place: number): ReadonlyArray<string> => {
      const from = (steps[place - 1]?.step_id ?? step_id) + 1
      if (errors || from >= step_id) return []
      const more = command`trace show ${id} --at ${from} ${corpus}`
      return ["", style.yellow(`… ${counted(step_id - from, "step")} left out: ${more}`)]
    }
    return [
      style.bold(session.title ?? session.session_id),
      ...labelled(style, [
        ["session", session.session_id],
        ["agent", [session.agent, session.model].filter(Boolean).join(", ")],
        ["folder", session.cwd && `${session.cwd}${session.git_branch ? ` (${session.git_branch})` : ""}`],
        ["started", session.started_at && localTime(session.started_at)],
        ["cost", `${costInWords(session)} for ${counted(session.steps, "step")}`],
      ]),
      ...(steps.length === 0
        ? ["", "No step matches."]
        : steps.flatMap((turn, place) => [
            ...gapBefore(turn, place),
            "",
            ...turnLines(turn, style, full || turn.step_id === step),
          ])),
      "",
      at !== undefined && paging?.found === null && style.yellow(`No step is named ${at}.`),
      paging && paging.pages > 1 && style.dim(`Page ${paging.page} of ${paging.pages}; --page shows another.`),
      style.next(command`trace export ${id} --format markdown ${corpus}`),
    ]
  },
})
