// What names a task or an event wherever it is copied. A short id does so only in one project of one store.

const randomDigits = (): string =>
  Math.floor(Math.random() * 2 ** 48)
    .toString(16)
    .padStart(12, "0")

/** Unique, and no secret. Web Crypto would cost each write the time to load it. */
export const freshUid = (): string => randomDigits() + randomDigits()
