import type { ComponentChildren } from "preact"
import { command } from "../../contract/mod.ts"
import { counted } from "../../platform/mod.ts"
import type { Output } from "../client.ts"
import { labelOf, plainText, words } from "../format.ts"
import { More, Search } from "../parts/controls.tsx"
import { Badge, Card, Facts, Page } from "../parts/layout.tsx"
import { Legend, Network, Swatch } from "../parts/network.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { LongText } from "../parts/text.tsx"
import { countParam, go, param, withParams } from "../router.ts"
import { useRead, useReads } from "../use-read.ts"
import { AsOf } from "./as-of.tsx"
import { ClaimPanel } from "./claim.tsx"
import { type Changes, EndedClaims } from "./ended.tsx"
import { type Entity, entityUrl, familyOf, MEMORY_TABS, openedKeys, type Relation, titleOf } from "./shared.ts"

type Neighbourhood = Output<"graph neighborhood">

interface WithChanges {
  readonly changes: Changes | undefined
}

const [FOUND, CLAIMS_OF_FOUND, CLAIMS_OF_OPENED, ENDED] = [12, 3, 12, 12]

const Graph = ({
  entities,
  claims,
}: {
  readonly entities: ReadonlyArray<Entity>
  readonly claims: ReadonlyArray<Relation>
}) => {
  const keys = new Set([
    ...entities.map(({ entity_key }) => entity_key),
    ...claims.flatMap(({ subject_key, object_key }) => [subject_key, object_key]),
  ])
  const titles = new Map(Array.from(keys, (key) => [key, titleOf(key, entities, claims)]))
  const edges = new Map(claims.map((claim) => [claim.claim_key, claim]))
  return (
    <div class="card flush">
      <Network
        shape="forces"
        label={`${counted(titles.size, "entity", "entities")} and ${counted(edges.size, "claim")}`}
        nodes={Array.from(titles, ([id, title]) => ({
          id,
          label: labelOf(title, 34),
          colour: familyOf(id)[1],
        })).sort((a, b) => a.id.localeCompare(b.id))}
        edges={Array.from(edges, ([id, claim]) => ({
          id,
          source: claim.subject_key,
          target: claim.object_key,
          label: `${words(claim.predicate)}${claim.stale ? " (stale)" : ""}`,
          dashed: claim.stale !== undefined,
        })).sort((a, b) => a.id.localeCompare(b.id))}
        selected={param("claim") ?? openedKeys().at(-1)}
        onNode={(key) => go(entityUrl(key))}
        onEdge={(claim) => go(withParams({ claim }))}
      />
      <footer class="row">
        <Legend of={[...new Map(Array.from(titles.keys(), familyOf))]} />
        <span class="end quiet small">Choose a dot to expand it, or a line for its evidence.</span>
      </footer>
    </div>
  )
}

const EntityPanel = ({ entity, nodes, edges, truncated, changes }: Neighbourhood & WithChanges) => (
  <Card
    title={words(entity.entity_type.replace(/(?<=[a-z])(?=[A-Z])/g, " "))}
    tools={
      <a class="small" href={withParams({ open: undefined, limit: undefined })}>
        Close
      </a>
    }
  >
    <div>
      <strong class="prose">{titleOf(entity.entity_key, [entity], edges)}</strong>
      <p>
        <code class="quiet">{entity.entity_key}</code>
      </p>
    </div>
    {entity.description && entity.description !== entity.summary && <LongText text={entity.description} lines={6} />}
    <Facts
      of={Object.entries(entity.properties ?? {}).map(([name, value]) => [
        words(name),
        Array.isArray(value) ? value.map(plainText).join("\n") : plainText(value),
      ])}
    />
    <h3>Claims</h3>
    {edges.length === 0 && <p class="quiet">None holds at this time.</p>}
    <ul class="rows">
      {edges.map(({ claim_key, subject_key, object_key, predicate, fact, source_refs, stale }) => {
        const other = subject_key === entity.entity_key ? object_key : subject_key
        return (
          <li key={claim_key}>
            <a data-row class="covers clamp" href={withParams({ claim: claim_key })}>
              {fact}
            </a>
            <div class="row tight small quiet unwrapped">
              <Badge>{other === object_key ? `${words(predicate)} →` : `← ${words(predicate)}`}</Badge>
              {stale && <Badge tone="warn">stale</Badge>}
              <span class="clip">{titleOf(other, nodes, [])}</span>
              {source_refs.length > 0 && <span class="end tally">{counted(source_refs.length, "source")}</span>}
            </div>
          </li>
        )
      })}
    </ul>
    {truncated && <More shown={edges.length} />}
    <EndedClaims changes={changes} />
  </Card>
)

const WithClaim = ({ children }: { readonly children: ComponentChildren }) => {
  const claim = param("claim")
  return <aside class="beside">{claim ? <ClaimPanel key={claim} claimKey={claim} /> : children}</aside>
}

const Opened = ({ keys, changes }: { readonly keys: ReadonlyArray<string> } & WithChanges) => {
  const limitOf = (key: string) => (key === keys.at(-1) && countParam("limit")) || CLAIMS_OF_OPENED
  const around = useReads(
    "graph neighborhood",
    keys.map((entity) => ({ entity, depth: 1, limit: limitOf(entity), as_of: param("as_of") })),
    // One that has been forgotten drops out.
    { skipping: "key_not_found" },
  )
  return (
    <Loaded from={around}>
      {(parts) => {
        const last = parts.at(-1)
        if (!last) return <Found changes={changes} />
        return (
          <div class="split canvas-split">
            <Graph
              entities={parts.flatMap(({ entity, nodes }) => [entity, ...nodes])}
              claims={parts.flatMap(({ edges }) => edges)}
            />
            <WithClaim>
              <EntityPanel {...last} changes={changes} />
            </WithClaim>
          </div>
        )
      }}
    </Loaded>
  )
}

const Nothing = () => {
  if (param("q"))
    return <Empty title="Nothing in memory matches">Try other words{param("as_of") && ", or a later time"}.</Empty>
  if (param("as_of"))
    return (
      <Empty title="Nothing was true yet at that time">
        <a href={withParams({ as_of: undefined })}>Back to now</a>
      </Empty>
    )
  return (
    <Empty
      title="Memory is empty"
      command={command`record --type decision --summary "What was decided" --rationale "Why"`}
    >
      Fixes, decisions and rules that you or your agents record are drawn here, each with its evidence.
    </Empty>
  )
}

const Found = ({ changes }: WithChanges) => {
  const [query, as_of] = [param("q"), param("as_of")]
  const found = useRead("graph search-entities", {
    query,
    as_of,
    until: as_of,
    limit: FOUND,
    supporting_claims: CLAIMS_OF_FOUND,
  })
  return (
    <Loaded from={found}>
      {({ entities }) =>
        entities.length === 0 && (query || !changes?.ended[0]) ? (
          <div class="card">
            <Nothing />
          </div>
        ) : (
          <div class="split canvas-split">
            <Graph entities={entities} claims={entities.flatMap(({ supporting_claims }) => supporting_claims)} />
            <WithClaim>
              <Card title={query ? "Best matches" : "Latest"}>
                <ul class="rows">
                  {entities.map((entity) => (
                    <li key={entity.entity_key}>
                      <a data-row class="covers clamp" href={entityUrl(entity.entity_key)}>
                        {titleOf(entity.entity_key, [entity], entity.supporting_claims)}
                      </a>
                      <span class="small quiet clip">
                        <Swatch colour={familyOf(entity.entity_key)[1]} />
                        {entity.entity_key}
                      </span>
                    </li>
                  ))}
                </ul>
                {!query && <EndedClaims changes={changes} />}
              </Card>
            </WithClaim>
          </div>
        )
      }
    </Loaded>
  )
}

export const MemoryView = () => {
  const keys = openedKeys()
  const { data: changes, isLoading } = useRead("explorer memory", {
    entities: keys,
    as_of: param("as_of"),
    limit: ENDED,
  })
  return (
    <Page title="Memory" tabs={MEMORY_TABS}>
      <div class="row toolbar" aria-busy={isLoading}>
        <Search label="Search memory" resets={{ open: undefined, claim: undefined }} />
        {changes?.times[0] && <AsOf times={changes.times} />}
      </div>
      {keys.length > 0 ? <Opened keys={keys} changes={changes} /> : <Found changes={changes} />}
    </Page>
  )
}
