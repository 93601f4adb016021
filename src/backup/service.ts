import { lazy, Service } from "../contract/mod.ts"

const operations = {
  backup: lazy(() => import("./backup.ts"), "backup"),
  restore: lazy(() => import("./restore.ts"), "restore"),
}

/** All that Orlop stores, as one file. `orlop restore` is `Backup.restore({ … })`. */
export class Backup extends Service("Backup", operations)<Backup>() {}
