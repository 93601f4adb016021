import { dateText, minuteText } from "../format.ts"
import { useSettling } from "../parts/controls.tsx"

const NOTCHES = 100

/** From just before the oldest claim to now. */
export const AsOf = ({ first }: { readonly first: string }) => {
  const [asOf, setAsOf] = useSettling("as_of")
  const now = Date.now()
  const start = Math.min(Date.parse(first), now) - 1000
  const instant = Date.parse(asOf)
  const isPast = !Number.isNaN(instant)
  const notch = isPast ? Math.round(((instant - start) / (now - start)) * NOTCHES) : NOTCHES
  const move = (to: number) =>
    setAsOf(to === NOTCHES ? "" : new Date(start + ((now - start) * to) / NOTCHES).toISOString())
  const text = isPast ? minuteText(instant) : "Now"
  return (
    <div class="as-of">
      <label for="as-of">As of</label>
      <span class="quiet small wide">{dateText(start)}</span>
      <input
        id="as-of"
        type="range"
        min={0}
        max={NOTCHES}
        value={notch}
        aria-valuetext={text}
        onInput={({ currentTarget }) => move(currentTarget.valueAsNumber)}
      />
      <output for="as-of" class={isPast ? "warn" : ""}>
        {text}
      </output>
    </div>
  )
}
