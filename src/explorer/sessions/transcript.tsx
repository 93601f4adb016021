import { useLayoutEffect } from "preact/hooks"
import { command } from "../../contract/mod.ts"
import { compact, counted, grouped, truncate } from "../../platform/mod.ts"
import { shortId } from "../../trace/mod.ts"
import type { Output } from "../client.ts"
import { durationText, inAndOutText, minuteText, spentText } from "../format.ts"
import { Command } from "../parts/command.tsx"
import { Segments } from "../parts/controls.tsx"
import { Card, Facts, Page, Stat } from "../parts/layout.tsx"
import { bestMarkIn } from "../parts/marking.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { stopReturning } from "../place.ts"
import { countParam, FILTERS, go, param, to, withParams } from "../router.ts"
import { useRead } from "../use-read.ts"
import { CostliestSteps, FailedSteps, Growth } from "./course.tsx"
import { titleOf } from "./naming.ts"
import { Steps } from "./steps.tsx"

type Shown = Required<Omit<Output<"trace show">, "not_read">>
type Whole = { readonly [Name in keyof Shown]: NonNullable<Shown[Name]> }

const PAGE_STEPS = 100
/** A page past the end is the last. */
const LAST_PAGE = 1_000_000
const NEAR_THE_END_PIXELS = 80

const pageUrl = (page: number) => withParams({ page, at: undefined, follow: undefined, mark: undefined })

const Pager = ({ page, pages }: Whole["paging"]) => {
  const turn = () => document.getElementById("steps")?.scrollIntoView()
  const link = (target: number, text: string) => (
    // It stays a link at either end, so that it keeps the focus.
    <a
      class="button"
      href={pageUrl(Math.max(1, Math.min(pages, target)))}
      aria-disabled={target < 1 || target > pages}
      onClick={turn}
    >
      {text}
    </a>
  )
  return pages === 1 ? null : (
    <nav class="row pager" aria-label="Pages">
      {link(page - 1, "← Earlier")}
      <span class="quiet">
        Page {page} of {pages}
      </span>
      {link(page + 1, "Later →")}
    </nav>
  )
}

const Headlines = ({ session, course }: Pick<Whole, "session" | "course">) => {
  const { started_at: start, ended_at: end } = session
  const sizes = course.context_tokens.filter((size) => size !== null)
  const [last, peak] = [sizes.at(-1), sizes.reduce((a, b) => Math.max(a, b), 0)]
  const showsCache = last && !session.unknown_tokens?.includes("cache_read")
  return (
    <dl class="stats">
      <Stat
        label="Cost"
        value={spentText(session)}
        note={session.recorded_cost_usd ? "as the agent recorded" : "at API prices"}
      />
      <Stat
        label="Steps"
        value={grouped(session.steps)}
        note={start && end && start !== end ? `in ${durationText(Date.parse(end) - Date.parse(start))}` : undefined}
      />
      <Stat
        label="Tokens in context"
        value={last ? compact(last) : "unknown"}
        note={last ? `${compact(peak)} at most` : undefined}
      />
      <Stat
        label="Cache rewrites"
        value={showsCache ? grouped(course.cache_rewrites.length) : "unknown"}
        note={showsCache ? `and ${counted(course.compactions.length, "compaction")}` : undefined}
      />
    </dl>
  )
}

const About = ({ session }: Pick<Whole, "session">) => {
  const unfiltered = Object.fromEntries(FILTERS.map((name) => [name, undefined]))
  const profile = session.priced_cost_usd > 0 && (
    <a class="small" href={to("spend", { ...unfiltered, session: session.session_id })}>
      Where its money went
    </a>
  )
  return (
    <Card title="Session" tools={profile}>
      <Facts
        of={[
          ["Agent", [session.agent, session.model].filter(Boolean).join(", ")],
          ["Folder", session.cwd],
          ["Branch", session.git_branch],
          ["Started", session.started_at && minuteText(session.started_at)],
          ["Tokens", inAndOutText(session)],
        ]}
      />
      <Command line={command`trace export ${shortId(session.session_id)} --format markdown`} />
    </Card>
  )
}

/** Brings the step that the URL names into view: the words searched for in it, else the call, else its start. */
const useShowingFound = (found: number | null): void =>
  useLayoutEffect(() => {
    const step = document.getElementById(`step-${found}`)
    if (!step) return
    const mark = bestMarkIn(step)
    const target = mark ?? step.querySelector(`[data-call="${CSS.escape(param("at") ?? "")}"]`) ?? step
    step.focus({ preventScroll: true })
    target.scrollIntoView({ block: mark || target.clientHeight < innerHeight * 0.7 ? "center" : "start" })
  }, [found, param("mark")])

/** While following, the end stays in view. A reader who scrolls up stops that, and stays on their page. */
const useFollowing = ({ steps, paging: { page } }: Whole): void => {
  const isFollowing = param("follow") !== undefined
  useLayoutEffect(() => {
    if (!isFollowing) return
    stopReturning()
    scrollTo(0, document.documentElement.scrollHeight)
  }, [isFollowing, steps])
  useLayoutEffect(() => {
    if (!isFollowing) return
    let top = scrollY
    const scrolled = () => {
      const below = document.documentElement.scrollHeight - innerHeight - scrollY
      if (scrollY < top && below > NEAR_THE_END_PIXELS) go(pageUrl(page), "replace")
      top = scrollY
    }
    addEventListener("scroll", scrolled)
    return () => removeEventListener("scroll", scrolled)
  }, [isFollowing, page])
}

const Transcript = (whole: Whole) => {
  const { session, steps, paging, course } = whole
  const { found, failed_steps: failed, running_cost_usd: running } = paging
  useShowingFound(found)
  useFollowing(whole)
  const follow = param("follow") ? (
    <a class="chip" href={pageUrl(paging.page)}>
      Following the latest steps ×
    </a>
  ) : (
    <a class="button" href={withParams({ follow: 1, at: undefined, page: undefined, mark: undefined })}>
      Follow ↓
    </a>
  )
  return (
    <>
      <Headlines session={session} course={course} />
      <Growth course={course} running={running} />
      {/* The cards come first, for the keyboard and for a narrow window. A wide one has them on the right. */}
      <div class="split aside-first">
        <aside class="stack sticky">
          <About session={session} />
          <CostliestSteps course={course} cwd={session.cwd} />
          <FailedSteps failed={failed} />
        </aside>
        <div class="stack" id="steps">
          <div class="row">
            <Segments
              name="only"
              label="Steps"
              resets={{ page: undefined, at: undefined }}
              options={[
                ["all", "All steps"],
                ["errors", `Errors (${grouped(failed.length)})`],
              ]}
            />
            <Segments
              name="calls"
              label="Tool calls"
              resets={{ folded: undefined, unfolded: undefined }}
              options={[
                ["folded", "Folded"],
                ["open", "Unfolded"],
              ]}
            />
            {follow}
            <div class="end">
              <Pager {...paging} />
            </div>
          </div>
          {param("at") && found === null && <p class="notice">The step that this link names is not in the session.</p>}
          <div class="card">
            {steps.length === 0 ? (
              <Empty
                title={param("only") === "errors" ? "No failed tool call is recorded" : "This session has no steps"}
              />
            ) : (
              <Steps {...{ session, steps, found, running }} rewrites={course.cache_rewrites} />
            )}
          </div>
          <div class="row">
            {follow}
            <div class="end">
              <Pager {...paging} />
            </div>
          </div>
        </div>
      </div>
    </>
  )
}

export const TranscriptView = () => {
  const id = param("id") ?? ""
  const page = param("follow") ? LAST_PAGE : countParam("page")
  const shown = useRead(
    "trace show",
    { session: id, limit: PAGE_STEPS, page, at: param("at"), errors: param("only") === "errors" },
    { everywhere: true },
  )
  return (
    <Page
      title={truncate(titleOf(shown.data?.session ?? { session_id: id, title: null }), 80)}
      under={["Sessions", "sessions"]}
    >
      <Loaded from={shown}>
        {({ paging, course, ...rest }) => paging && course && <Transcript {...{ ...rest, paging, course }} />}
      </Loaded>
    </Page>
  )
}
