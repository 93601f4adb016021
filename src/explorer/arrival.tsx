// Where a new link leads: to the bookmark that needed it, else to Now while anything runs, else to the overview.
import { useEffect } from "preact/hooks"
import { useActivity } from "./now/activity.ts"
import { Loaded } from "./parts/states.tsx"
import { currentView, go, to } from "./router.ts"

const WANTED = "orlop.wanted"
const WANTED_FOR_MS = 10 * 60_000

/** For a view that cannot be shown until its reader has signed in. */
export const noteWanted = (): void => {
  const isStart =
    currentView() === "" && [...new URLSearchParams(location.search).keys()].every((name) => name === "project")
  if (!isStart) localStorage.setItem(WANTED, JSON.stringify([location.pathname + location.search, Date.now()]))
}

/** Goes to the view that was noted a short while ago, and says whether there was one. */
export const goToWanted = (): boolean => {
  const [url, at = 0]: [string?, number?] = JSON.parse(localStorage.getItem(WANTED) ?? "[]")
  localStorage.removeItem(WANTED)
  if (!url || Date.now() - at > WANTED_FOR_MS) return false
  history.replaceState(null, "", url)
  return true
}

export const Arrival = ({ onArrived }: { readonly onArrived: () => void }) => {
  const { ps, run } = useActivity()
  const isKnown = !ps.isLoading && !run.isLoading
  useEffect(() => {
    if (!isKnown) return
    const isRunning = ps.data?.sessions.some(({ state }) => state !== "ended") || run.data?.run?.stopped === null
    if (isRunning) go(to("now"), "replace")
    onArrived()
  }, [isKnown])
  return <Loaded from={{ ...ps, data: undefined, trouble: undefined, isLoading: true }}>{() => null}</Loaded>
}
