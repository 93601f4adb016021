import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"

/** What a running operation may tell or ask a person. None of it is part of the answer. */
export class Feedback extends Context.Tag("orlop/Feedback")<
  Feedback,
  {
    /** Replaces the previous progress line. Shown on a terminal only. `share` is how much is done, from 0 to 1. */
    readonly progress: (line: string, share?: number) => Effect.Effect<void>
    /** Never shown under `--json`, so anything a program needs belongs in the output too. */
    readonly warn: (line: string) => Effect.Effect<void>
    /** One line of a long-running command's own log. Never shown under `--json`. */
    readonly note: (line: string) => Effect.Effect<void>
    /** Asks a yes-or-no question. With no terminal to ask on, the answer is no. */
    readonly confirm: (question: string) => Effect.Effect<boolean>
    /**
     * Asks for one of some words, which differ in their first letter, and asks again after a mistyped answer. An empty
     * answer, or no terminal, gives none.
     */
    readonly choose: <const Word extends string>(
      question: string,
      words: ReadonlyArray<Word>,
    ) => Effect.Effect<Word | undefined>
  }
>() {
  static readonly silent: Feedback["Type"] = {
    progress: () => Effect.void,
    warn: () => Effect.void,
    note: () => Effect.void,
    confirm: () => Effect.succeed(false),
    choose: () => Effect.succeed(undefined),
  }

  static readonly layerSilent: Layer.Layer<Feedback> = Layer.succeed(this, this.silent)
}
