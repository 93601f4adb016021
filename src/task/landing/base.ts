// Where a task's own work begins.

import * as Effect from "effect/Effect"
import { askGit, commitOf, git, ORLOP_IDENTITY, printedLines, unique, withVariables } from "../../platform/mod.ts"
import { commitTree, isAncestor, mergeTrees } from "./repository.ts"

/** From git's log of a branch, while that lasts: the commit that it was made from, and those that it was moved onto. */
const originsOf = Effect.fnUntraced(function* (root: string, branch: string) {
  const log = printedLines(yield* askGit(root, "log", "-g", "--format=%H %gs", `refs/heads/${branch}`, "--"))
  // A branch that was fetched starts with its work already on it.
  const found = (pattern: RegExp) =>
    log.flatMap((line) => (line.endsWith(`/${branch}`) ? [] : (pattern.exec(line)?.[1] ?? [])))
  return {
    start: found(/^(\w+) branch: Created from /),
    moves: [...found(/^(\w+) merge .*: Fast-forward$/), ...found(/^\w+ .*\(finish\): .* onto (\w+)$/)],
  }
})

/** The checkout's last commit that lacked `head`. There is none if `head` arrived by a fast-forward. */
const checkoutWithout = Effect.fnUntraced(function* (root: string, head: string) {
  const tip = yield* commitOf(root, "HEAD")
  if (tip === null) return []
  if (!(yield* isAncestor(root, head, tip))) return [tip]
  const later = new Set(printedLines(yield* git(root, "rev-list", "--ancestry-path", `${head}..${tip}`)))
  const line = printedLines(yield* git(root, "rev-list", "--first-parent", "--parents", `${head}..${tip}`))
  const [, before] = line.map((each) => each.split(" ")).findLast(([commit = ""]) => later.has(commit)) ?? []
  return before === undefined || before === head ? [] : [before]
})

/** The commits that a task's own commits were built on. The merges that gather its dependencies are not its own. */
const startingPointsOf = Effect.fnUntraced(function* (root: string, head: string, others: ReadonlyArray<string>) {
  const listed = yield* git(root, "rev-list", "--topo-order", "--reverse", "--parents", head, "--not", ...others, "--")
  const own = new Set<string>()
  const points: Array<string> = []
  for (const [commit = "", ...parents] of printedLines(listed).map((line) => line.split(" "))) {
    if (parents.length > 1 && commit !== head && !parents.some((parent) => own.has(parent))) continue
    own.add(commit)
    points.push(...parents.filter((parent) => !own.has(parent)))
  }
  return unique(points)
})

/** A commit with everything that `head` has from elsewhere: from the checkout's branch, and from its `dependencies`. */
export const baseOf = Effect.fnUntraced(function* (
  root: string,
  { branch, head }: { readonly branch: string; readonly head: string },
  dependencies: ReadonlyArray<string>,
) {
  const [{ start, moves }, checkout] = [yield* originsOf(root, branch), yield* checkoutWithout(root, head)]
  const others = unique([...dependencies, ...start, ...(checkout.length > 0 ? checkout : moves)])
  const points = others.length === 0 ? [] : yield* startingPointsOf(root, head, others)
  const [first = head, ...rest] =
    points.length > 1 ? printedLines(yield* git(root, "merge-base", "--independent", ...points)) : points
  return yield* Effect.reduce(rest, first, (base, other) =>
    Effect.flatMap(mergeTrees(root, base, other), ({ tree }) => commitTree(root, tree, [base, other], "Base")),
  ).pipe(withVariables(ORLOP_IDENTITY))
})
