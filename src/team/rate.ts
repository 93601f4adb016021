export interface Bucket {
  readonly tokens: number
  readonly at: number
}

/** A bucket holds one second's worth and refills evenly. Gives it back less one token, or nothing if it is empty. */
export const spend = (bucket: Bucket | undefined, perSecond: number, now: number): Bucket | undefined => {
  const refilled = bucket ? bucket.tokens + (Math.max(0, now - bucket.at) * perSecond) / 1000 : perSecond
  const tokens = Math.min(perSecond, refilled)
  return tokens < 1 ? undefined : { tokens: tokens - 1, at: now }
}
