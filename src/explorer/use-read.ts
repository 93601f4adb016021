import { createContext } from "preact"
import { useContext, useEffect, useState } from "preact/hooks"
import type { CommandPath } from "../catalogue.ts"
import type { Input, Output } from "./client.ts"
import { type Outcome, read, type Trouble } from "./client.ts"

/** The name of the project on show. There is none in a new home. */
export const CurrentProject = createContext<string | undefined>(undefined)

export interface Reading<A> {
  /** While a newer answer is on its way, the last one. */
  readonly data: A | undefined
  readonly trouble: Trouble | undefined
  readonly isLoading: boolean
  readonly retry: () => void
}

interface Options {
  /** Asks about every project, not the one on show. */
  readonly everywhere?: boolean
  /** Too costly to repeat unasked. */
  readonly once?: boolean
}

/** Runs an operation on each input whenever they change, and again when the reader comes back to the window. */
export const useReads = <Path extends CommandPath>(
  path: Path,
  inputs: ReadonlyArray<Input<Path>>,
  { everywhere = false, once = false }: Options = {},
): Reading<ReadonlyArray<Output<Path>>> => {
  const shown = useContext(CurrentProject)
  const project = everywhere ? undefined : shown
  const question = JSON.stringify([path, inputs, project])
  const [round, setRound] = useState(0)
  const [answer, setAnswer] = useState<{ question: string; outcomes: ReadonlyArray<Outcome<Output<Path>>> }>()
  const again = () => setRound((count) => count + 1)

  useEffect(() => {
    const controller = new AbortController()
    const { signal } = controller
    void Promise.all(inputs.map((input) => read(path, input, { project, signal }))).then(
      (outcomes) => signal.aborted || setAnswer({ question, outcomes }),
    )
    return () => controller.abort()
  }, [question, round])

  useEffect(() => {
    if (!once) addEventListener("focus", again)
    return () => removeEventListener("focus", again)
  }, [once])

  const isLoading = answer?.question !== question
  const retry = () => {
    setAnswer(undefined)
    again()
  }
  const trouble = answer?.outcomes.find((outcome) => outcome.trouble)?.trouble
  const data = trouble ? undefined : answer?.outcomes.flatMap(({ data }) => (data === undefined ? [] : [data]))
  return { data, trouble: isLoading ? undefined : trouble, isLoading, retry }
}

export const useRead = <Path extends CommandPath>(
  path: Path,
  input: Input<Path>,
  options?: Options,
): Reading<Output<Path>> => {
  const reading = useReads(path, [input], options)
  return { ...reading, data: reading.data?.[0] }
}
