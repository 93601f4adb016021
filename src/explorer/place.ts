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

const linkTo = (href: string | null) =>
  href === null ? null : document.querySelector<HTMLElement>(`main a[href="${CSS.escape(href)}"]:not([tabindex="-1"])`)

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
    linkTo(place.link)?.focus({ preventScroll: true })
    quietFrames = document.querySelector("h1") && !document.querySelector("[aria-busy=true]") ? quietFrames + 1 : 0
    if (quietFrames < 3) requestAnimationFrame(settle)
    else returning = undefined
  }
  requestAnimationFrame(settle)
}

/**
 * An element loses the focus when it is moved or taken away. The focus then goes back to it, or to the link that
 * replaced it, or else to the nearest thing around it, so that the keyboard goes on from there.
 */
const keepFocus = (): void => {
  let around: ReadonlyArray<HTMLElement> = []
  addEventListener("focusin", (event) => {
    around = event.composedPath().filter((each) => each instanceof HTMLElement)
  })
  new MutationObserver((records) => {
    const [focused, ...parents] = around
    if (!focused || document.activeElement !== document.body) return
    if (!records.some(({ removedNodes }) => Array.from(removedNodes).some((node) => node.contains(focused)))) return
    const same = focused.isConnected ? focused : linkTo(focused.getAttribute("href"))
    const heir = same ?? parents.find((each) => each.isConnected && each.checkVisibility())
    if (heir && heir.tabIndex < 0) heir.tabIndex = -1
    heir?.focus({ preventScroll: true })
  }).observe(document.body, { childList: true, subtree: true })
}

/** For when the reader, or the view itself, has another place in mind. */
export const stopReturning = (): void => {
  returning = undefined
}

export const keepPlace = (): void => {
  keepFocus()
  for (const move of ["wheel", "keydown", "pointerdown"])
    addEventListener(move, stopReturning, { passive: true, capture: true })
}
