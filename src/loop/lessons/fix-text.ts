// An episode in words that the next agent can act on.

import { capitalize } from "effect/String"
import { relativeTo } from "../../graph/mod.ts"
import { oneLine, type Redact, truncate } from "../../platform/mod.ts"
import type { Diagnosis } from "../../trace/mod.ts"
import { diagnoseCommand } from "../diagnosis.ts"
import type { Edit } from "../edits.ts"
import { spoken } from "./checks.ts"
import { type Episode, linesOf, nameOf } from "./episodes.ts"
import type { Fix } from "./lesson.ts"
import type { Ran } from "./thread.ts"

const LONGEST_CAUSE = 320
const LONGEST_QUOTE = 150
const LONGEST_LINE = 200
const EDITS_QUOTED = 3

const GIVES_REASON =
  /\b(?:because|since|root cause|(?:issue|problem|cause|bug) (?:is|was)|the issue|needs?|requires?|expects?|can(?:'t|not)|doesn't|isn't|shouldn't|missing|due to|instead|says|knows|returns|failed on)\b/i
/** Failing that, a sentence that states something and is no report of progress. */
const MAY_GIVE_REASON = /^(?!.*\b(?:now|pass(?:es|ing|ed)?|progress|let me)\b).{40}/i
const FILLER =
  /^(?:(?:I see|I found|Aha|Ah|Okay|OK|Right|Perfect|Great|Good|Excellent|Almost there)(?: the (?:issue|problem))?(?:[!.,:]| [-—]) *)+/
/** "Let me fix it" tells nothing, unless it goes on to say why or how. */
const isAnnouncement = (sentence: string) =>
  /^(?:Now,? )?(?:let(?: me|'s)|I(?:'ll| will| need to| should))\b/i.test(sentence) &&
  !/\b(?:because|since|by|instead)\b/i.test(sentence)

/** The agent's own account of the cause: the first remark that gives a reason, without its chatter. */
const causeIn = (remarks: ReadonlyArray<string>): string | undefined => {
  const accounts = remarks.map((remark) =>
    oneLine(remark.replace(/```.*?(?:```|$)/gs, " ").replaceAll("’", "'"))
      .split(/(?<=[.!?]) (?=[A-Z`])/)
      .map((sentence) => sentence.replace(FILLER, "").replace(/(?:, )?I need to [\w ]+:$|:$/, "."))
      .filter((sentence) => sentence.length > 20 && !isAnnouncement(sentence)),
  )
  const reason = accounts.flat().some((sentence) => GIVES_REASON.test(sentence)) ? GIVES_REASON : MAY_GIVE_REASON
  const givesReason = (sentence: string) => reason.test(sentence)
  const sentences = accounts.find((each) => each.some(givesReason))
  const account = sentences?.slice(sentences.findIndex(givesReason)).join(" ")
  return account && truncate(capitalize(account), LONGEST_CAUSE)
}

/** No rule knows every secret, so nothing is quoted from the files that are made to hold them. */
const HOLDS_SECRETS = /(?:^|\/)\.(?:env|npmrc|netrc|pypirc|pgpass)[^/]*$|secret|credential|\.(?:pem|key|env|tfvars)$/i
const SETTINGS_FILE = /\.(?:ya?ml|toml|ini|cfg|conf|properties|json|xml)$/
const NAMES_SECRET = /pass(?:word|wd|phrase)|secret|token|(?:api|access|private)[_-]?key/i
const COMMENT = /^(?:#(?![[!]|include|define)|\/\/|\/?\*|""")/

const quote = (text: string) => `\`${truncate(oneLine(text).replaceAll("`", "'"), LONGEST_QUOTE)}\``

const onlyIn = (text: string, other: string): string => {
  const others = new Set(linesOf(other))
  const own = linesOf(text).filter((line) => line !== "" && !others.has(line))
  const code = own.filter((line) => !COMMENT.test(line))
  return (code.length > 0 ? code : own).join(" ⏎ ")
}

const editStep = ({ path, before, after }: Edit, namesFile: boolean): string | undefined => {
  const [removed, added] = [onlyIn(before, after), onlyIn(after, before)]
  const maySetSecret = HOLDS_SECRETS.test(path) || (SETTINGS_FILE.test(path) && NAMES_SECRET.test(removed + added))
  if (maySetSecret || removed + added === "") return undefined
  const change =
    removed && added
      ? `replace ${quote(removed)} with ${quote(added)}`
      : `${added ? "add" : "remove"} ${quote(added || removed)}`
  return namesFile ? `${nameOf(path)}: ${change}` : change
}

const withoutSecretEdit = (command: string): string => {
  const [program, ...words] = command.split(" ")
  const file = words.at(-1) ?? ""
  return /^(?:sed|perl)$/.test(program ?? "") && HOLDS_SECRETS.test(file) ? `${program} … ${file}` : command
}

/** An edit of what an earlier one wrote is folded into that one. */
const folded = (edits: ReadonlyArray<Edit>): ReadonlyArray<Edit> => {
  const kept: Array<Edit> = []
  for (const edit of edits) {
    const at = kept.findLastIndex(
      ({ path, after }) =>
        path === edit.path &&
        after !== "" &&
        edit.before !== "" &&
        (after.includes(edit.before) || edit.before.includes(after)),
    )
    const earlier = kept[at]
    if (!earlier) kept.push(edit)
    else if (earlier.after.includes(edit.before))
      kept[at] = { ...earlier, after: earlier.after.replace(edit.before, () => edit.after) }
    else kept[at] = { ...edit, before: edit.before.replace(earlier.after, () => earlier.before) }
  }
  return kept
}

const listed = (items: ReadonlyArray<string>): string =>
  items.length > 1 ? `${items.slice(0, -1).join(", ")} and ${items.at(-1)}` : items.join("")

export const diagnosisOf = ({ command, output }: Pick<Ran, "command" | "output">, redact: Redact): Diagnosis =>
  diagnoseCommand(redact(command), redact(output))

/** Everything is redacted before it is cut short, since half a secret has no shape to be known by. */
export const fixOf = (episode: Episode, root: string, redact: Redact): Fix | undefined => {
  const clean = (text: string) => (root.length > 1 ? redact(text).replaceAll(`${root}/`, "") : redact(text))
  const { signature, lines, isGuess } = diagnosisOf(episode.failure, redact)
  if (isGuess) return undefined
  const edits = folded(episode.edits).map(({ path, before, after }) => {
    const inside = relativeTo(root, path)
    return {
      path: redact(/^(?:\/|\w:)/.test(inside) ? nameOf(inside) : inside),
      before: clean(before),
      after: clean(after),
    }
  })
  const files = [...new Set(edits.map(({ path }) => path))]
  const commands = episode.commands.map(withoutSecretEdit).map(clean)
  const [failed, passed] = [spoken(clean(episode.failure.command)), spoken(clean(episode.pass.command))]
  const actions = [
    ...(files.length > 0 ? [`change ${listed(files)}`] : []),
    ...(commands.length > 0 ? [`run ${listed(commands.map(quote))}`] : []),
    ...(episode.isAltered ? [`run it as ${quote(passed)}`] : []),
  ].join(", then ")
  return {
    kind: "fix",
    signature,
    lines: lines.slice(0, 3).map((line) => truncate(oneLine(clean(line)), LONGEST_LINE)),
    command: truncate(failed, LONGEST_LINE),
    fix: capitalize(actions),
    cause: causeIn(episode.remarks.map(clean)),
    steps: [...new Set(edits.flatMap((edit) => editStep(edit, files.length > 1) ?? []))].slice(0, EDITS_QUOTED),
  }
}
