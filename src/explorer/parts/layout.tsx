import type { ComponentChildren } from "preact"
import { useEffect } from "preact/hooks"
import { grouped } from "../../platform/mod.ts"
import { minuteText, whenText } from "../format.ts"
import { currentView, to, type View } from "../router.ts"

interface PageProps {
  readonly title: string
  /** The view that this is a detail of. */
  readonly under?: readonly [name: string, view: View]
  readonly tabs?: ReadonlyArray<readonly [name: string, view: View]>
  readonly tools?: ComponentChildren
  readonly children: ComponentChildren
}

export const Page = ({ title, under, tabs, tools, children }: PageProps) => {
  useEffect(() => {
    document.title = `${title} · Orlop`
  }, [title])
  return (
    <>
      <header class="page-head">
        <div>
          {under && (
            <a class="back" href={to(under[1])}>
              ← {under[0]}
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

export const When = ({ at }: { readonly at: string | null }) =>
  at === null ? null : (
    <time dateTime={at} title={minuteText(at)}>
      {whenText(at)}
    </time>
  )
