// The reader's place in a view, which a URL does not hold: how far down it they were, and which link they were on.

interface Place {
  readonly top: number
  readonly link: string | null
}

const STORED = "orlop.places"
const MOST_PLACES = 100

const places = new Map<string, Place>(JSON.parse(sessionStorage.getItem(STORED) ?? "[]"))

/** The URLs that this tab has left, the latest last. */
export const visited = (): ReadonlyArray<string> => [...places.keys()]

let returning: Place | undefined

/** Notes the place in the view on show. */
export const leave = (url: string): void => {
  const link = document.activeElement?.closest("main a")?.getAttribute("href") ?? null
  places.delete(url)
  places.set(url, returning ?? { top: scrollY, link })
  returning = undefined
  sessionStorage.setItem(STORED, JSON.stringify([...places].slice(-MOST_PLACES)))
}

/** Keeps going back to a view's place while the view loads, unless the reader moves first. */
export const returnTo = (url: string): void => {
  const place = places.get(url)
  returning = place
  if (!place) {
    scrollTo(0, 0)
    return
  }
  let quietFrames = 0
  const settle = () => {
    if (returning !== place) return
    scrollTo(0, place.top)
    if (place.link)
      document.querySelector<HTMLElement>(`main a[href="${CSS.escape(place.link)}"]`)?.focus({ preventScroll: true })
    quietFrames = document.querySelector("h1") && !document.querySelector("[aria-busy=true]") ? quietFrames + 1 : 0
    if (quietFrames < 3) requestAnimationFrame(settle)
    else returning = undefined
  }
  requestAnimationFrame(settle)
}

/** When what has the focus is taken away, the nearest thing around it gets it, so the keyboard goes on from there. */
const keepFocus = (): void => {
  let around: ReadonlyArray<EventTarget> = []
  addEventListener("focusin", (event) => {
    around = event.composedPath()
  })
  new MutationObserver(() => {
    const [focused, ...parents] = around.filter((each) => each instanceof HTMLElement)
    if (!focused || focused.isConnected || document.activeElement !== document.body) return
    const heir = parents.find((each) => each.isConnected && each.checkVisibility())
    if (heir && !heir.hasAttribute("tabindex")) heir.tabIndex = -1
    heir?.focus({ preventScroll: true })
  }).observe(document.body, { childList: true, subtree: true })
}

export const keepPlace = (): void => {
  keepFocus()
  for (const move of ["wheel", "keydown", "pointerdown"])
    addEventListener(
      move,
      () => {
        returning = undefined
      },
      { passive: true, capture: true },
    )
}
