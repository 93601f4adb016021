import { localDate, minuteText } from "../format.ts"
import { useSettling } from "../parts/controls.tsx"

/** A date stands for the end of that day, as it does to the daemon. */
const instantOf = (asOf: string): number => Date.parse(/^\d{4}-\d\d-\d\d$/.test(asOf) ? `${asOf}T23:59:59.999` : asOf)

/**
 * Each notch is memory as one change left it, and the last is now. So one notch back undoes the latest change.
 * `times` are those of the changes, oldest first.
 */
export const AsOf = ({ times }: { readonly times: ReadonlyArray<string> }) => {
  const [asOf, setAsOf] = useSettling("as_of")
  const instant = instantOf(asOf)
  const isPast = !Number.isNaN(instant)
  const stops = [new Date(Date.parse(times[0] ?? "") - 1 || 0).toISOString(), ...times]
  const last = stops.length - 1
  const notch = isPast
    ? Math.max(
        0,
        stops.findLastIndex((time) => Date.parse(time) <= instant),
      )
    : last
  const text = isPast ? minuteText(instant) : "Now"
  return (
    <div class="as-of">
      <label for="as-of">As of</label>
      <input
        id="as-of"
        type="range"
        min={0}
        max={last}
        value={notch}
        aria-valuetext={text}
        onInput={({ currentTarget: { valueAsNumber: to } }) => setAsOf(to === last ? "" : (stops[to] ?? ""))}
      />
      <output for="as-of" class={isPast ? "warn" : ""}>
        {text}
      </output>
      <input
        type="date"
        aria-label="Date to show memory at"
        max={localDate(Date.now())}
        value={isPast ? localDate(instant) : ""}
        onChange={({ currentTarget: { value } }) => !value.startsWith("0") && setAsOf(value)}
      />
    </div>
  )
}
