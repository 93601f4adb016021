// What stands where content would: nothing yet, nothing at all, or a fault.
import type { ComponentChildren } from "preact"
import type { Trouble } from "../client.ts"
import { sentence } from "../format.ts"
import type { Reading } from "../use-read.ts"
import { Command } from "./command.tsx"

interface EmptyProps {
  readonly title: string
  readonly command?: string
  readonly children?: ComponentChildren
}

export const Empty = ({ title, command, children }: EmptyProps) => (
  <div class="empty">
    <strong>{title}</strong>
    {children && <p>{children}</p>}
    {command && <Command line={command} />}
  </div>
)

export const Failure = ({ trouble, retry }: { readonly trouble: Trouble; readonly retry: () => void }) => (
  <div class="empty failure" role="alert">
    <strong>This could not be loaded</strong>
    <p>{sentence(trouble.message)}</p>
    {trouble.hint && <Command line={trouble.hint} />}
    <button type="button" onClick={retry}>
      Try again
    </button>
  </div>
)

interface LoadedProps<A> {
  readonly from: Reading<A>
  readonly waiting?: string
  readonly children: (data: A) => ComponentChildren
}

/** Draws an answer once it is there. */
export const Loaded = <A,>({
  from: { data, trouble, isLoading, isHeld, retry },
  waiting = "Loading…",
  children,
}: LoadedProps<A>) =>
  trouble ? (
    <Failure trouble={trouble} retry={retry} />
  ) : (
    <div class="loaded" aria-busy={isLoading || isHeld}>
      {data === undefined ? <p class="loading">{isHeld ? "Reading transcripts…" : waiting}</p> : children(data)}
    </div>
  )
