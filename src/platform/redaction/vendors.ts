// The tokens that secretlint knows. It is slow to load, so only `mod.ts` imports this, and only when it must.
import { rules } from "@secretlint/secretlint-rule-preset-recommend"
import { REDACTED } from "./rule.ts"

interface Finding {
  readonly range: readonly [number, number]
}

/** The part of secretlint's rule interface that its scanners use. Its core is not needed to run them. */
interface Scanner {
  readonly meta: { readonly id: string }
  create(
    context: { createTranslator(): () => string; report(finding: Finding): void },
    options: object,
  ): { file(source: { content: string; filePath: string; ext: string }): void }
}

/**
 * The preset's one filter is left out, since it lets `secretlint-disable` in the text hide a secret. So are the rules
 * for URLs, which take the host along with the password, and for AWS, which reports the wrong range.
 */
const scanners = (rules as ReadonlyArray<Scanner>).filter(
  ({ meta }) => !/-(?:filter-comments|aws|basicauth|database-connection-string)$/.test(meta.id),
)

export const redactVendorTokens = (content: string): string => {
  const findings: Array<Finding> = []
  const context = { createTranslator: () => () => "", report: (finding: Finding) => void findings.push(finding) }
  for (const scanner of scanners) scanner.create(context, {}).file({ content, filePath: "", ext: "" })
  let safe = ""
  let done = 0
  for (const [start, end] of findings.map(({ range }) => range).sort(([a], [b]) => a - b)) {
    if (start >= done) safe += content.slice(done, start) + REDACTED
    done = Math.max(done, end)
  }
  return safe + content.slice(done)
}
