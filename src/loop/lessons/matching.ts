// Which lesson a failure is told. The hooks and the replay both ask here.
import { unique } from "../../platform/mod.ts"
import { type Backtest, byUsefulness, isSilenced } from "./evidence.ts"
import { bearingOn, type Remedy } from "./remedies/remedy.ts"
import type { Stage } from "./remedies/stages.ts"

export interface Failed {
  /** Its signatures, the main one first. */
  readonly causes: ReadonlyArray<string>
  /** Of the command, if that is known. */
  readonly stages: ReadonlyArray<Stage> | undefined
}

interface Tellable {
  readonly signature: string | null
  /** A lesson that 0.2.0 learned may have none, and then holds for any command. */
  readonly remedy: Remedy | null
  readonly backtest: Backtest | null
}

/** A signature for whichever name is missing, or branch is behind: a build, an install or a runner that supplies one supplies the others too. */
export const withAnyName = (signature: string): string =>
  signature
    .replace(/(?<= )(['"`])[^\s'"`]+\1/g, "$1…$1")
    .replace(/(?<=package )[\w-]+\.\w+\/\S+/, "…")
    .replace(/(?<=^! \[rejected\] )\S+ -> \S+/, "…")
    .replace(/^\S+(?=: command not found)/, "…")
    .replace(/(?<=…') \(\S+\)$/, "")

/** The signatures that a lesson for a failure may have. */
export const signaturesFor = (causes: ReadonlyArray<string>): ReadonlyArray<string> =>
  unique([...causes, ...causes.slice(0, 1).map(withAnyName)])

/** A step to take first mends one cause, and is no help where the output leads with another. */
export const isFor = ({ signature, remedy }: Omit<Tellable, "backtest">, { causes, stages }: Failed): boolean =>
  signaturesFor(remedy?.kind === "first" && stages ? causes.slice(0, 1) : causes).includes(signature ?? "") &&
  (remedy === null || stages === undefined || bearingOn(stages, remedy) !== undefined)

export const lessonToTell = <A extends Tellable>(lessons: ReadonlyArray<A>, failed: Failed): A | undefined =>
  lessons
    .filter((lesson) => isFor(lesson, failed) && !(lesson.backtest && isSilenced(lesson.remedy, lesson.backtest)))
    .sort(byUsefulness)[0]
