// Which lesson a failure is told. The hooks and the replay both ask here.
import { type Backtest, byUsefulness, isSilenced } from "./evidence.ts"
import { bearingOn, type Remedy } from "./remedies/remedy.ts"
import type { Stage } from "./remedies/stages.ts"

interface Tellable {
  /** A lesson that 0.2.0 learned may have none, and then holds for any command. */
  readonly remedy: Remedy | null
  readonly backtest: Backtest | null
}

/** `stages` are those of the command that failed, if that is known. */
export const fitsCommand = ({ remedy }: Pick<Tellable, "remedy">, stages: ReadonlyArray<Stage> | undefined): boolean =>
  remedy === null || stages === undefined || bearingOn(stages, remedy) !== undefined

/** The one to tell, of the lessons that have a failure's signature. */
export const lessonToTell = <A extends Tellable>(
  lessons: ReadonlyArray<A>,
  stages: ReadonlyArray<Stage> | undefined,
): A | undefined =>
  lessons
    .filter((lesson) => fitsCommand(lesson, stages) && !(lesson.backtest && isSilenced(lesson.remedy, lesson.backtest)))
    .sort(byUsefulness)[0]
