// Turns what a repository says of itself into a mutation batch.
import { keyBodyFor, repoKey } from "../../graph/mod.ts"
import { type OwnerRule, ruleFor } from "./codeowners.ts"
import type { Package } from "./manifests.ts"

export interface FoundPackage extends Package {
  readonly file: string
  /** Relative to the top, which is the empty string. */
  readonly folder: string
}

export interface Commit {
  readonly hash: string
  readonly at: string
  readonly author: string
  readonly subject: string
  readonly folders: ReadonlyArray<string>
}

export interface Survey {
  readonly name: string
  readonly remote: string | null
  readonly packages: ReadonlyArray<FoundPackage>
  readonly codeowners: { readonly file: string; readonly rules: ReadonlyArray<OwnerRule> } | undefined
  readonly commits: ReadonlyArray<Commit>
}

type Operation = Readonly<Record<string, unknown>>

const MOST_DEPENDENCIES = 40
const MOST_PATH_RULES = 100

const ownerKey = (owner: string): string =>
  owner.includes("/")
    ? `team:${keyBodyFor(owner.slice(owner.lastIndexOf("/") + 1))}`
    : `person:${keyBodyFor(owner.replace(/^@/, "").replace(/@.*/, ""))}`

/** A package is known by the last part of its name, unless another shares that. */
const servicesOf = ({ name: repository, packages }: Survey) => {
  const shortName = ({ name, folder }: FoundPackage) =>
    (name || folder || repository).replace(/\/v\d+$/, "").replace(/.*\//, "")
  return packages.map((each) => {
    const name = shortName(each)
    const isShared = packages.some((other) => other.folder !== each.folder && shortName(other) === name)
    const label = isShared && each.folder !== "" ? each.folder : name
    return { ...each, label, key: `service:${keyBodyFor(label)}` }
  })
}

/** The files of which the baseline leaves nothing out. */
export const takenWhole = ({ packages, codeowners }: Survey): ReadonlyArray<string> => [
  ...packages.filter(({ dependencies }) => dependencies.length <= MOST_DEPENDENCIES).map(({ file }) => file),
  ...(codeowners && codeowners.rules.length <= MOST_PATH_RULES ? [codeowners.file] : []),
]

export const baselineOf = (survey: Survey): ReadonlyArray<Operation> => {
  const { codeowners, commits } = survey
  const identity = survey.remote ?? survey.name
  const repo = repoKey(identity)
  const services = servicesOf(survey)
  const at = (folder: string) => (folder === "" ? {} : { extra: { file_path: folder } })

  const claim = (file: string, subject: unknown, predicate: string, object: string, description: string) => ({
    op: "assert_claim",
    subject,
    predicate,
    object,
    description,
    truth: "source_observation",
    evidence: [{ source_ref: `${identity}:${file}`, authority: "repository_metadata" }],
  })

  const note = (file: string, about: string, name: string, description: string) =>
    claim(file, { key: `document:${keyBodyFor(`${survey.name} ${name}`)}`, name }, "RELATED_TO", about, description)

  const fromManifests = services.flatMap(({ key, label, file, folder, summary, ecosystem, dependencies, scripts }) => {
    const place = folder === "" ? `at the top of ${survey.name}` : `in ${folder}`
    const what = `${label} is the ${ecosystem} package ${place}${summary ? `: ${summary}` : ""}`
    const commands = Object.entries(scripts).map(([name, line]) => `${name} runs \`${line}\``)
    const siblingOf = (name: string) => services.find((each) => each.name === name && each.ecosystem === ecosystem)
    const outside = dependencies.filter((name) => !siblingOf(name)).slice(0, MOST_DEPENDENCIES)
    return [
      { ...claim(file, { key, name: label, summary }, "DEFINED_IN", repo, what), ...at(folder) },
      ...dependencies
        .flatMap((name) => siblingOf(name) ?? [])
        .filter((sibling) => sibling.key !== key)
        .map((sibling) => claim(file, key, "DEPENDS_ON", sibling.key, `${label} depends on ${sibling.label}`)),
      ...outside.map((name) => claim(file, key, "USES", `dependency:${ecosystem}:${name}`, `${label} uses ${name}`)),
      ...(commands.length > 0
        ? [{ ...note(file, key, `${label} scripts`, `The scripts of ${label}: ${commands.join("; ")}`), ...at(folder) }]
        : []),
    ]
  })

  const fromOwners = ({ file, rules }: NonNullable<Survey["codeowners"]>) => {
    const owned = [{ key: repo, label: survey.name, folder: "" }, ...services].map((each) => ({
      ...each,
      rule: ruleFor(rules, each.folder),
    }))
    // A service has one owner in memory, so the first is linked and the rest are named in the text.
    const owners = owned.flatMap(({ key, label, folder, rule }) => {
      const [first] = rule?.owners ?? []
      const text = `${label} is owned by ${rule?.owners.join(", ")}`
      return first === undefined ? [] : [{ ...claim(file, key, "OWNED_BY", ownerKey(first), text), ...at(folder) }]
    })
    const otherPaths = rules
      .filter((rule) => rule.owners.length > 0 && !owned.some((each) => each.rule?.pattern === rule.pattern))
      .slice(-MOST_PATH_RULES)
      .map(({ pattern, owners: names }) => {
        const text = `Changes to ${pattern} are owned and reviewed by ${names.join(", ")}`
        return { ...note(file, repo, `owners of ${pattern}`, text), ...at(pattern.replace(/^\/|\/$/g, "")) }
      })
    return [...owners, ...otherPaths]
  }

  const fromHistory = commits.map(({ hash, at: occurred_at, author, subject, folders }) => {
    const touched = services.filter(
      ({ folder }) => folder === "" || folders.some((changed) => changed.startsWith(`${folder}/`)),
    )
    return {
      op: "append_event",
      verb: "committed",
      subject: `activity:git:${hash.slice(0, 12)}`,
      actor: { key: `person:${keyBodyFor(author)}`, name: author },
      occurred_at,
      targets: [...new Set([repo, ...touched.map(({ key }) => key)])],
      description: subject || "A commit with no message",
      evidence: [{ source_ref: `git:${hash}`, authority: "repository_metadata" }],
    }
  })

  return [...fromManifests, ...(codeowners ? fromOwners(codeowners) : []), ...fromHistory]
}
