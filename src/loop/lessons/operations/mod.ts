export { learn } from "./learn.ts"
export { learnList } from "./list.ts"
export { learnAccept, learnReject, learnReview } from "./settle.ts"
export { learnStats } from "./stats.ts"
