export interface TaskClaim {
  readonly task: string
  readonly at: number
}

const CLAIMING = /(?:^|[;&|(\s/])orlop(?:\.cjs)?(?: +--\S+(?: +[^\s-]\S*)??)* +task +claim\b +([\w][\w.-]*)?/

/** The task that a successful `orlop task claim` took: the one in its answer, else the one that it asked for. */
export const claimedTask = (command: string, output: string): string | undefined => {
  const asked = command.includes("claim") ? CLAIMING.exec(`${command.slice(0, 4000)} `) : null
  if (!asked || /^error: |"error": "/m.test(output)) return undefined
  return (/^ {0,2}\{?"id": ?"([^"]+)"/m.exec(output) ?? /^next: orlop task \w+ (\S+)/m.exec(output) ?? asked)[1]
}
