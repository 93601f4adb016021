// Comparing stored times with a clock that may have been set back.

export const hasPassed = (time: string | null, now: number): boolean => time !== null && Date.parse(time) <= now

/** Whether a wait is over. One that would last longer than any is given began before the clock was set back. */
export const isDue = (time: string | null, now: number, longestMs: number): boolean =>
  time !== null && (hasPassed(time, now) || !hasPassed(time, now + longestMs))

/** Whether something happened in the last while. What is dated far ahead was written under a wrong clock. */
export const isRecent = (at: number, now: number, windowMs: number): boolean => Math.abs(now - at) < windowMs
