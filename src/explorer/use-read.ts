import { useEffect, useState } from "preact/hooks"
import { type Input, type Outcome, type Output, type ReadPath, read, type Trouble } from "./client.ts"
import { liveNow, pause, until, useLive } from "./live.ts"
import { param } from "./router.ts"

export interface Reading<A> {
  /** While a newer answer is on its way, the last one. */
  readonly data: A | undefined
  readonly trouble: Trouble | undefined
  /** The question has changed, and is not yet answered. Following a change in the data is not loading. */
  readonly isLoading: boolean
  /** It is about transcripts, of which the daemon has read only a part. */
  readonly isHeld: boolean
  readonly retry: () => void
}

interface Options<A> {
  /** Asks about every project, not the one on show. */
  readonly everywhere?: boolean
  /** Asks about this project, not the one on show. */
  readonly project?: string
  /** For an answer that time alone can change: after how long to ask again, given it and how long it took. */
  readonly againAfter?: (data: A, tookMs: number) => number | undefined
  /** An input that fails with this error is left out, and the others stand. */
  readonly skipping?: string
}

/** What an answer comes from, where that is not the store alone. */
const SOURCES: Partial<Record<ReadPath, "transcripts" | "both">> = {
  "explorer agents": "transcripts",
  "explorer failure": "transcripts",
  "explorer file": "both",
  "explorer lessons": "both",
  "explorer part": "transcripts",
  "explorer ps": "both",
  "explorer search": "transcripts",
  "explorer sessions": "transcripts",
  "learn recurrences": "both",
  "task cost": "both",
  "trace failures": "transcripts",
  "trace profile": "transcripts",
  "trace show": "transcripts",
  "trace usage": "transcripts",
}

const versionFor = (path: ReadPath): string => {
  const { news, mendings } = liveNow()
  const closings = path === "explorer ps" && news?.closings
  return [SOURCES[path] !== "transcripts" && news?.store, SOURCES[path] && news?.transcripts, closings, mendings].join()
}

const isHeld = (path: ReadPath): boolean => SOURCES[path] !== undefined && Boolean(liveNow().news?.reading)

/** The daemon keeps the corpus up to date, so a command need not look for new transcripts first. */
const asItIs = <Path extends ReadPath>(path: Path, input: Input<Path>): Input<Path> =>
  SOURCES[path] && !path.startsWith("explorer ") ? Object.assign({ refresh: false }, input) : input

/** A read rests this many times as long as it took, so that a busy machine is not asked without pause. */
const REST = 2
const RETRY_MS = 2000

type Outcomes<Path extends ReadPath> = ReadonlyArray<Outcome<Output<Path>>>

const isCutOff = ({ trouble }: Outcome<unknown>) => ["unreachable", "unauthenticated"].includes(trouble?.error ?? "")

/** Reads, and reads again after each change, until the signal. */
const follow = async <Path extends ReadPath>(
  path: Path,
  readAll: () => Promise<Outcomes<Path>>,
  { signal, againAfter }: { readonly signal: AbortSignal } & Options<Output<Path>>,
  show: (outcomes: Outcomes<Path>) => void,
): Promise<void> => {
  let shown: string | undefined
  while (!signal.aborted) {
    await until(() => !document.hidden && !isHeld(path), signal)
    const [version, started] = [versionFor(path), performance.now()]
    const outcomes = await readAll()
    if (signal.aborted || isHeld(path)) continue
    const [ended, text, isLost] = [performance.now(), JSON.stringify(outcomes), outcomes.some(isCutOff)]
    // Without a connection, what was read stays on show.
    if (text !== shown && !(isLost && shown)) {
      shown = text
      show(outcomes)
    }
    const [data, tookMs] = [outcomes[0]?.data, ended - started]
    const mayPass =
      (isLost && !liveNow().trouble) || outcomes.some(({ trouble }) => trouble?.error === "corpus_changed")
    await until(() => versionFor(path) !== version, signal, mayPass ? RETRY_MS : data && againAfter?.(data, tookMs))
    await pause(isLost ? 0 : ended + REST * tookMs - performance.now(), signal)
  }
}

const MOST_KEPT = 40

/** The latest answers by their questions, so that going back shows a view at once and at its full height. */
const kept = new Map<string, ReadonlyArray<Outcome<never>>>()

const keep = (question: string, outcomes: ReadonlyArray<Outcome<unknown>>): void => {
  kept.delete(question)
  // A question names its operation, so what is taken out has the type of what was put in.
  if (outcomes.every(({ trouble }) => !trouble)) kept.set(question, outcomes as ReadonlyArray<Outcome<never>>)
  for (const old of [...kept.keys()].slice(0, -MOST_KEPT)) kept.delete(old)
}

/** Runs an operation on each input, and again whenever the daemon says that what it reads has changed. */
export const useReads = <Path extends ReadPath>(
  path: Path,
  given: ReadonlyArray<Input<Path>>,
  options: Options<Output<Path>> = {},
): Reading<ReadonlyArray<Output<Path>>> => {
  const project = options.everywhere ? undefined : (options.project ?? param("project"))
  // Asked without a project, the daemon would choose one.
  const inputs = options.everywhere || project !== undefined ? given : []
  const question = JSON.stringify([path, inputs, project])
  const [round, setRound] = useState(0)
  const [answer, setAnswer] = useState<{ question: string; outcomes: Outcomes<Path> }>()

  useEffect(() => {
    const controller = new AbortController()
    const { signal } = controller
    const readAll = () => Promise.all(inputs.map((input) => read(path, asItIs(path, input), { project, signal })))
    void follow(path, readAll, { ...options, signal }, (outcomes) => {
      keep(question, outcomes)
      setAnswer({ question, outcomes })
    })
    return () => controller.abort()
  }, [question, round])

  const isLoading = answer?.question !== question
  const outcomes: Outcomes<Path> | undefined = (isLoading && kept.get(question)) || answer?.outcomes
  const trouble = outcomes?.find(({ trouble }) => trouble && trouble.error !== options.skipping)?.trouble
  return {
    data: trouble ? undefined : outcomes?.flatMap(({ data }) => (data === undefined ? [] : [data])),
    trouble: isLoading ? undefined : trouble,
    isLoading,
    isHeld: useLive(() => isHeld(path)),
    retry: () => {
      setAnswer(undefined)
      setRound(round + 1)
    },
  }
}

export const useRead = <Path extends ReadPath>(
  path: Path,
  input: Input<Path>,
  options?: Options<Output<Path>>,
): Reading<Output<Path>> => {
  const reading = useReads(path, [input], options)
  return { ...reading, data: reading.data?.[0] }
}

/** A claim runs out, and a deferral ends, with no write. */
export const BY_THE_MINUTE = { againAfter: (): number => 60_000 }
