import type { Mode } from "./records.ts"

export const MODE_MEANS: Readonly<Record<Mode, string>> = {
  observe: "nothing is dispatched; it only records what it would do",
  supervised: "every action waits for your approval",
  delegated: "low-risk actions run by themselves; the rest wait for your approval",
  paused: "nothing new is planned or dispatched",
}

export const dispatches = (mode: Mode): boolean => mode === "supervised" || mode === "delegated"
