// Controls whose state is a parameter of the URL.
import { useEffect, useRef, useState } from "preact/hooks"
import { grouped } from "../../platform/mod.ts"
import { go, type Params, param, withParams } from "../router.ts"
import { Icon } from "./icon.tsx"

interface ChoiceProps {
  readonly name: string
  readonly label: string
  /** Values and their wording. */
  readonly options: ReadonlyArray<readonly [value: string, text: string]>
  /** The default, if that is not the first. */
  readonly usual?: string
  /** Parameters that a change makes meaningless. */
  readonly resets?: Params
}

const usualOf = ({ usual, options }: ChoiceProps) => usual ?? options[0]?.[0]

const chosen = (props: ChoiceProps) =>
  props.options.find(([value]) => value === param(props.name))?.[0] ?? usualOf(props)

const urlFor = (props: ChoiceProps, value: string) =>
  withParams({ limit: undefined, ...props.resets, [props.name]: value === usualOf(props) ? undefined : value })

export const Segments = (props: ChoiceProps) => (
  <nav class="segments" aria-label={props.label}>
    {props.options.map(([value, text]) => (
      <a key={value} href={urlFor(props, value)} aria-current={value === chosen(props)}>
        {text}
      </a>
    ))}
  </nav>
)

export const Select = (props: ChoiceProps) => (
  <select
    aria-label={props.label}
    value={chosen(props)}
    onChange={({ currentTarget }) => go(urlFor(props, currentTarget.value))}
  >
    {props.options.map(([value, text]) => (
      <option key={value} value={value}>
        {text}
      </option>
    ))}
  </select>
)

const PAUSE_MS = 200

/** A value that shows at once, and reaches the URL when it has stopped changing. */
export const useSettling = (name: string, resets: Params = {}): readonly [string, (value: string) => void] => {
  const [draft, setDraft] = useState<string>()
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined)
  useEffect(() => () => clearTimeout(timer.current), [])
  const change = (value: string) => {
    setDraft(value)
    clearTimeout(timer.current)
    timer.current = setTimeout(() => {
      go(withParams({ ...resets, [name]: value }), "replace")
      setDraft(undefined)
    }, PAUSE_MS)
  }
  return [draft ?? new URLSearchParams(location.search).get(name) ?? "", change]
}

export const Search = ({ label, resets }: { readonly label: string; readonly resets?: Params }) => {
  const [text, setText] = useSettling("q", { limit: undefined, ...resets })
  return (
    <label class="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
      />
      <kbd>/</kbd>
    </label>
  )
}

/** Doubles the `limit` parameter. Without a total, all that is known is that the list was cut. */
export const More = ({ shown, total }: { readonly shown: number; readonly total?: number }) =>
  total !== undefined && shown >= total ? null : (
    <p class="more">
      {total !== undefined && (
        <span class="quiet">
          {grouped(shown)} of {grouped(total)}
        </span>
      )}
      <button type="button" onClick={() => go(withParams({ limit: shown * 2 }), "replace")}>
        Show more
      </button>
    </p>
  )
