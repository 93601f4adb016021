// What Orlop uses of Deno's `node:sqlite`, which Node 20 and its types do not have.
declare module "node:sqlite" {
  export interface StatementSync {
    all(...parameters: ReadonlyArray<unknown>): Array<Record<string, unknown>>
  }

  export class DatabaseSync {
    constructor(path: string)
    exec(text: string): void
    prepare(text: string): StatementSync
    close(): void
  }
}
