import { Service } from "../contract/mod.ts"

const operations = {}

/** Unattended work, and what is running. `orlop run report` is `Run.report({ … })`. */
export class Run extends Service("Run", operations)<Run>() {}
