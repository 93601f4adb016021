import type { ComponentChildren } from "preact"
import { useEffect, useState } from "preact/hooks"
import { grouped } from "../../platform/mod.ts"
import { minuteText, whenText } from "../format.ts"
import { backTo, currentView, to, type View } from "../router.ts"

interface PageProps {
  readonly title: string
  /** The views that this is a detail of. The way back leads to the one that the reader came from, as they left it. */
  readonly under?: readonly [name: string, view: View, ...others: ReadonlyArray<View>]
  readonly tabs?: ReadonlyArray<readonly [name: string, view: View]>
  readonly tools?: ComponentChildren
  readonly children: ComponentChildren
}

export const Page = ({ title, under, tabs, tools, children }: PageProps) => {
  useEffect(() => {
    document.title = `${title} · Orlop`
  }, [title])
  const [above, first, ...others] = under ?? []
  return (
    <>
      <header class="page-head">
        <div>
          {first !== undefined && (
            <a class="back" data-returns href={backTo([first, ...others])}>
              ← {above}
            </a>
          )}
          <h1>{title}</h1>
        </div>
        {tools && <div class="row">{tools}</div>}
      </header>
      {tabs && (
        <nav class="tabs" aria-label={title}>
          {tabs.map(([name, view]) => (
            <a key={view} href={to(view)} aria-current={view === currentView() ? "page" : undefined}>
              {name}
            </a>
          ))}
        </nav>
      )}
      {children}
    </>
  )
}

interface CardProps {
  readonly title: string
  readonly count?: number
  readonly tools?: ComponentChildren
  readonly children: ComponentChildren
}

export const Count = ({ of }: { readonly of: number | undefined }) =>
  of ? <span class="count">{grouped(of)}</span> : null

export const Card = ({ title, count, tools, children }: CardProps) => (
  <section class="card" aria-label={title}>
    <header>
      <h2>
        {title} <Count of={count} />
      </h2>
      {tools && <div class="row">{tools}</div>}
    </header>
    {children}
  </section>
)

export const Stat = ({
  label,
  value,
  note,
}: {
  readonly label: string
  readonly value: string
  readonly note?: string
}) => (
  <div class="stat">
    <dt>{label}</dt>
    <dd>
      <strong>{value}</strong>
      <span>{note}</span>
    </dd>
  </div>
)

/** Labels and their values. Absent ones are skipped. */
export const Facts = ({ of }: { readonly of: ReadonlyArray<readonly [string, ComponentChildren]> }) => (
  <dl class="facts">
    {of
      .filter(([, value]) => (Array.isArray(value) ? value.length > 0 : value))
      .map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
  </dl>
)

export type Tone = "plain" | "good" | "warn" | "bad" | "busy" | "odd"

export const Badge = ({ tone = "plain", children }: { readonly tone?: Tone; readonly children: ComponentChildren }) => (
  <span class={`badge ${tone}`}>{children}</span>
)

export const When = ({ at }: { readonly at: string | null }) => {
  // "Just now" must not stay so on a page that is left open.
  const [, setMinutes] = useState(0)
  useEffect(() => {
    const timer = setInterval(() => setMinutes((count) => count + 1), 60_000)
    return () => clearInterval(timer)
  }, [])
  return at === null ? null : (
    <time dateTime={at} title={minuteText(at)}>
      {whenText(at)}
    </time>
  )
}

/** A share from 0 to 1, as a bar. The figure that it stands for is always written beside it. */
export const Bar = ({ share, colour = "accent" }: { readonly share: number; readonly colour?: string }) => (
  <span class="bar" aria-hidden="true">
    <span style={{ width: `${100 * Math.min(1, share || 0)}%`, background: `var(--${colour})` }} />
  </span>
)
