import { oneLine, sha256 } from "../../platform/mod.ts"
import { LONGEST_KEY } from "./ontology.ts"

/** The hash in a key. */
export const digest = (text: string, digits = 12): string => sha256(text, digits)

const slug = (text: string): string =>
  text
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "")

const LONGEST_SLUG = 60

/** A key's body for free text. Where a slug would lose what tells two texts apart, a hash keeps it. */
export const keyBodyFor = (text: string): string => {
  const whole = slug(text)
  if (whole !== "" && whole.length <= LONGEST_SLUG && /^[\w\s.,:;'"`()/-]*$/.test(text)) return whole
  return slug(`${whole.slice(0, LONGEST_SLUG - 9)} ${digest(oneLine(text).toLowerCase(), 8)}`)
}

export const isClaimKey = (key: string): boolean => key.startsWith("claim:")

export const KEY_RULE = `must be one line of at most ${LONGEST_KEY} characters, not starting with claim:`

export const isEntityKey = (key: string): boolean =>
  key.trim() !== "" && key.length <= LONGEST_KEY && !/\p{Cc}|\p{Cs}/u.test(key) && !isClaimKey(key)

export const bodyOf = (key: string): string => key.slice(key.indexOf(":") + 1)

interface Identity {
  readonly subgraph: string
  readonly subject_key: string
  readonly predicate: string
  readonly object_key: string
  readonly environment: string | null
}

/** A replay from one source has the same key, and a second source another. */
export const claimKey = (project: string, claim: Identity, source: string | undefined): string => {
  const object = claim.environment === null ? claim.object_key : `${claim.object_key}@${claim.environment}`
  const short = /\s/.test(object) || !object.includes(":") || object.length > 200 ? digest(object) : object
  const by = source === undefined ? "_" : digest(source)
  return `claim:${project}:${claim.subgraph}:${claim.subject_key}:${claim.predicate}:${short}:${by}`
}

/** The key that a claim of another project has in this one. */
export const claimKeyIn = (project: string, key: string): string => key.replace(/^claim:[^:]*:/, `claim:${project}:`)

/** What an error signature is looked up by. */
export const signatureHash = (signature: string): string => digest(oneLine(signature), 16)

/** What is kept of an erased key. The first is the same in every project; earlier releases kept the second. */
export const erasureHashes = (key: string): readonly [string, string] => [
  digest(claimKeyIn("", key), 32),
  digest(key, 32),
]
