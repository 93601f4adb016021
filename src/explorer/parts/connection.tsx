// What the reader must know before they trust a figure: that the page is cut off, or that transcripts are unread.
import { useEffect } from "preact/hooks"
import { noteWanted } from "../arrival.tsx"
import type { Trouble } from "../client.ts"
import { sentence } from "../format.ts"
import { useLive } from "../live.ts"
import { Command } from "./command.tsx"
import { Empty } from "./states.tsx"

const isSignedOut = (trouble: Trouble | undefined) => trouble?.error === "unauthenticated"

const useNotingWanted = (trouble: Trouble | undefined): void =>
  useEffect(() => {
    if (isSignedOut(trouble)) noteWanted()
  }, [trouble?.error, location.href])

/** Stands for the whole page, until the daemon has first answered. */
export const Gate = ({ trouble }: { readonly trouble: Trouble }) => {
  useNotingWanted(trouble)
  return (
    <main class="gate">
      <img src="/ui/icon.svg" alt="" width="48" height="48" />
      <h1>Orlop</h1>
      <Empty
        title={isSignedOut(trouble) ? "Open a new link to sign in" : "The explorer cannot start"}
        command={trouble.hint}
      >
        <span role="alert">{sentence(trouble.message)}.</span>
      </Empty>
    </main>
  )
}

const Notices = () => {
  const { trouble, reading, fault } = useLive(({ trouble, news }) => ({
    trouble,
    reading: news?.reading,
    fault: news?.fault,
  }))
  useNotingWanted(trouble)
  if (trouble)
    return (
      <div class="banner lost">
        <span class="grow">
          <strong>{isSignedOut(trouble) ? "The sign-in has ended." : "The connection is lost."}</strong> This may be out
          of date. {isSignedOut(trouble) ? "Open a new link, and it goes on." : "Trying again…"}
        </span>
        {trouble.hint && <Command line={trouble.hint} />}
      </div>
    )
  if (reading)
    return (
      <div class="banner reading">
        <span class="grow">
          <strong>{sentence(reading.line)}.</strong> Spend and sessions wait for the rest.
        </span>
        {reading.share === null ? (
          <progress aria-label="Reading transcripts" />
        ) : (
          <progress aria-label="Reading transcripts" value={reading.share} />
        )}
      </div>
    )
  return fault ? (
    <div class="banner lost">
      <span class="grow">
        <strong>New transcripts are not being read:</strong> {fault}
      </span>
      <Command line="orlop trace status" />
    </div>
  ) : null
}

/** It floats, so that its coming and going moves nothing. */
export const Connection = () => (
  <div class="banners" role="status">
    <Notices />
  </div>
)
