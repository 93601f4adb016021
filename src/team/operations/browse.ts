import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  didYouMean,
  NoArguments,
  NonBlank,
  nearMatches,
  operation,
  optional,
  wholeNumber,
  withDefault,
} from "../../contract/mod.ts"
import { columns, StringOrNull } from "../../platform/mod.ts"
import { GitHubRepository } from "../../task/mod.ts"
import { confluence, jira } from "../accounts/atlassian.ts"
import { currentAccount, selectedKey, selectionOf } from "../accounts/current.ts"
import { askGitHub, github } from "../accounts/github.ts"
import { linear } from "../accounts/linear.ts"
import { Area, Entry, type Tracker } from "../accounts/provider.ts"
import { AreaNotFound, accountErrors } from "../errors.ts"

export const githubRepos = operation({
  path: "github repos",
  description: "list the GitHub repositories that your token can see, the last pushed to first",
  effect: "reads",
  localOnly: true,
  input: Schema.Struct({ limit: optional(wholeNumber(1), "the most to list (default: all; 30 as text)") }),
  cli: { short: { limit: "n" }, textDefaults: { limit: 30 } },
  output: Schema.Struct({ repositories: Schema.Array(GitHubRepository), has_more: Schema.Boolean }),
  errors: accountErrors,
  run: Effect.fnUntraced(function* ({ limit = Number.POSITIVE_INFINITY }) {
    const found = yield* askGitHub(yield* currentAccount(github), ({ repositories }) => repositories(limit + 1))
    return { repositories: found.slice(0, limit), has_more: found.length > limit }
  }),
  render: ({ repositories, has_more }, style) => [
    ...columns(
      style,
      repositories.map((each) => [
        each.full_name,
        each.private ? "private" : "public",
        each.pushed_at?.slice(0, 10) ?? "",
        each.description ?? "",
      ]),
    ),
    repositories.length === 0 && "The token can see no repository.",
    style.next(has_more ? command`github repos --limit ${repositories.length * 10}` : command`task sync --help`),
  ],
})

const listOf = (tracker: Tracker) =>
  operation({
    path: `${tracker.name} ls`,
    description: `list the ${tracker.title} ${tracker.areaNoun}s that you can see`,
    effect: "reads",
    localOnly: true,
    input: NoArguments,
    output: Schema.Struct({ items: Schema.Array(Area), selected: StringOrNull }),
    errors: accountErrors,
    run: () =>
      Effect.flatMap(currentAccount(tracker), (account) =>
        Effect.all({ items: tracker.areas(account), selected: selectedKey(tracker, account) }),
      ),
    render: ({ items, selected }, style) =>
      items[0] === undefined
        ? `You can see no ${tracker.areaNoun}.`
        : [
            ...columns(
              style,
              items.map(({ key, name }) => [key === selected ? "*" : " ", style.cyan(key), name]),
            ),
            style.next(command`${tracker.name} select ${selected ?? items[0].key}`),
          ],
  })

const findArea = ({ name, areaNoun }: Tracker, areas: ReadonlyArray<Area>, wanted: string | null) => {
  const hint = command`${name} ls`
  const [first, second] = areas
  if (wanted === null)
    return first && !second ? Effect.succeed(first) : new BadUsage({ message: `say which ${areaNoun}`, hint })
  const is = (text: string) => text.toLowerCase() === wanted.trim().toLowerCase()
  const named = areas.filter((area) => is(area.name))
  const found = areas.find(({ id, key }) => is(key) || is(id)) ?? (named.length === 1 ? named[0] : undefined)
  if (found) return Effect.succeed(found)
  const keysOf = (some: ReadonlyArray<Area>) => some.map(({ key }) => key)
  const near = named.length > 1 ? keysOf(named) : nearMatches(wanted, keysOf(areas))
  return new AreaNotFound({ message: `no ${areaNoun} has the key ${wanted}${didYouMean(near)}`, hint })
}

const selectOf = (tracker: Tracker) =>
  operation({
    path: `${tracker.name} select`,
    description: `choose a ${tracker.title} ${tracker.areaNoun}, and list its latest ${tracker.entryNoun}s`,
    effect: "writes",
    localOnly: true,
    input: Schema.Struct({
      key: optional(
        NonBlank,
        `the ${tracker.areaNoun}'s key or name (default: the one chosen before, or the only one)`,
      ),
      limit: withDefault(wholeNumber(1, 100), 10, `how many ${tracker.entryNoun}s`),
    }),
    cli: { positionals: ["key"], alsoFlags: ["key"], short: { key: "k", limit: "n" } },
    output: Schema.Struct({ selected: Area, items: Schema.Array(Entry) }),
    errors: [...accountErrors, AreaNotFound, BadUsage],
    run: Effect.fnUntraced(function* ({ key, limit }) {
      const account = yield* currentAccount(tracker)
      const wanted = key ?? (yield* selectedKey(tracker, account))
      const selected = yield* findArea(tracker, yield* tracker.areas(account), wanted)
      const items = yield* tracker.entries(account, selected, limit)
      yield* selectionOf(tracker).write({ url: account.url, key: selected.key })
      return { selected, items }
    }),
    render: ({ selected, items }, style) => [
      `Selected ${style.bold(selected.name)} (${selected.key})${items.length === 0 ? `, which has no ${tracker.entryNoun}s` : ""}.`,
      ...columns(
        style,
        items.map((each) => [style.cyan(each.key), each.updated_at?.slice(0, 10) ?? "", each.state ?? "", each.title]),
        { indent: 2 },
      ),
    ],
  })

export const linearList = listOf(linear)
export const jiraList = listOf(jira)
export const confluenceList = listOf(confluence)
export const linearSelect = selectOf(linear)
export const jiraSelect = selectOf(jira)
export const confluenceSelect = selectOf(confluence)
