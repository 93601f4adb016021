// What names a task or an event wherever it is copied. A short id does so only in one project of one store.
import { foldId } from "../rules/task.ts"

const randomDigits = (): string =>
  Math.floor(Math.random() * 2 ** 48)
    .toString(16)
    .padStart(12, "0")

/** Unique, and no secret. Web Crypto would cost each write the time to load it. */
export const freshUid = (): string => randomDigits() + randomDigits()

/** For a task that came with no uid: every store that is given it works out the same one. */
export const uidOfOrigin = (createdAt: string, firstId: string): string => `${createdAt}/${foldId(firstId)}`

export const isUidOfOrigin = (uid: string): boolean => uid.includes("/")
