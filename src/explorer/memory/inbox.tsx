import { command } from "../../contract/mod.ts"
import type { Inbox } from "../../graph/mod.ts"
import { counted } from "../../platform/mod.ts"
import { Command } from "../parts/command.tsx"
import { More, Segments } from "../parts/controls.tsx"
import { Badge, Facts, Page, When } from "../parts/layout.tsx"
import { Sources } from "../parts/source.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { Fold, LongText, Worded } from "../parts/text.tsx"
import { choice, countParam } from "../router.ts"
import { useRead } from "../use-read.ts"
import { MEMORY_TABS } from "./shared.ts"

const STATUSES = { waiting: ["pending", "claimed"], applied: ["applied"], ended: ["rejected", "closed"] } as const

const Item = ({ item }: { readonly item: Inbox.Item }) => {
  const summary = (
    <>
      <span class="clamp grow">
        <Worded text={item.summary} />
      </span>
      {item.kind && <Badge tone="odd">{item.kind}</Badge>}
      {item.occurrences > 1 && <Badge tone="warn">{counted(item.occurrences, "time")}</Badge>}
      <span class="quiet small tally wide">
        <When at={item.last_seen_at} />
      </span>
    </>
  )
  return (
    <Fold name={item.id} summary={summary}>
      {() => (
        <>
          {item.details && <LongText as="output" text={item.details} />}
          <Facts
            of={[
              ["Reported by", item.created_by],
              ["Evidence", item.kind !== "lesson" && item.evidence.join("\n")],
              ["Sources", item.source_refs.length > 0 && <Sources key="sources" references={item.source_refs} />],
              ["Claimed by", item.claimed_by],
              ["Settled", item.settled_by && `${item.status} by ${item.settled_by}`],
              ["Because", item.reason],
            ]}
          />
          {item.settled_at === null && (
            <div class="row">
              <Command
                line={
                  item.mutation === null ? command`graph inbox claim ${item.id}` : command`graph inbox apply ${item.id}`
                }
              />
              <Command line={command`graph inbox mark-rejected ${item.id} --reason "not true"`} />
            </div>
          )}
        </>
      )}
    </Fold>
  )
}

export const InboxView = () => {
  const shown = choice("status", ["waiting", "applied", "ended"])
  const list = useRead("graph inbox list", { status: STATUSES[shown], limit: countParam("limit") ?? 50 })
  return (
    <Page title="Memory" tabs={MEMORY_TABS}>
      <div class="row toolbar">
        <Segments
          name="status"
          label="Which items"
          options={[
            ["waiting", "Waiting"],
            ["applied", "Applied"],
            ["ended", "Rejected or closed"],
          ]}
        />
        <span class="quiet">Nothing here reaches an agent until it is applied.</span>
      </div>
      <div class="card flush">
        <Loaded from={list}>
          {({ items, total }) =>
            total === 0 ? (
              <Empty
                title={shown === "waiting" ? "Nothing is waiting" : "No item has ended this way"}
                command={command`graph inbox add --summary "What might be worth remembering"`}
              >
                The inbox holds lessons and notes that nobody has verified.
              </Empty>
            ) : (
              <>
                <ul class="bare folds">
                  {items.map((item) => (
                    <li key={item.id}>
                      <Item item={item} />
                    </li>
                  ))}
                </ul>
                <More shown={items.length} total={total} />
              </>
            )
          }
        </Loaded>
      </div>
    </Page>
  )
}
