import { seededDraws } from "../../../src/trace/analysis/structure/random.ts"

export const TOPICS = [
  "database migration schema index postgres column rollback transaction query table vacuum replica",
  "button layout stylesheet margin colour font flexbox hover modal tooltip viewport animation",
  "kubernetes pod helm ingress cluster deployment namespace container rollout node autoscaler manifest",
  "invoice refund payment stripe currency subscription receipt checkout coupon ledger billing charge",
  "login oauth cookie redirect identity permission role expiry consent scope signup lockout",
].map((words) => words.split(" "))

/** Writes messages of six words on a topic and four that are on none. With no topic, all ten are on none. */
export const messageWriter = () => {
  const draw = seededDraws()
  const stray = () => Array.from({ length: 7 }, () => "bcdfghklmnpqrtvz"[draw(16)]).join("")
  return (topic?: Array<string>) =>
    `Please look at the ${Array.from({ length: 10 }, (_, at) => (topic && at < 6 ? topic[draw(topic.length)] : stray())).join(" and ")}.`
}
