import { authorPrefixes } from "../convert/authors.ts"
import { sqlText } from "./duckdb.ts"
import { type Definition, definers } from "./relation.ts"

const { scalarMacro, tableMacro } = definers("core")

/** A condition on a time: within the last `days`, or at any time if that is NULL. */
export const recent = (time: string, days: string): string =>
  `(${days} is null or epoch_ms(${time}) >= _now() - ${days}::DOUBLE * 86400000)`

const authorCases = authorPrefixes.map(([author, prefixes]) => {
  const pattern = prefixes.map((prefix) => prefix.replace(/[[\]{}.]/g, "\\$&")).join("|")
  return `when regexp_matches(msg, ${sqlText(`^\\s*(?:${pattern})`)}) then '${author}'`
})

export const coreMacros: ReadonlyArray<Definition> = [
  scalarMacro("ago(interval_text)", {
    description: "now, less an interval such as '7 days'",
    sql: "epoch_ms(_now()) - interval_text::INTERVAL",
  }),
  scalarMacro("model_used(sid)", {
    description: "a model that the session used",
    sql: "select arg_min(_step.model_name, _step.step_id) from (select session_id as _id, model_name, step_id from steps) _step where _id = sid",
  }),
  scalarMacro("todo_velocity(sid)", {
    description: "the share of a session's todos that were completed",
    sql: `select count(*) filter (_status = 'completed') / nullif(count(*), 0)
      from (select session_id as _id, status as _status from todo_state_current) where _id = sid`,
  }),
  scalarMacro("subagent_fanout(sid)", {
    description: "how many subagents a session started",
    sql: "select count(*) from (select session_id as _id from subagent_spawns) where _id = sid",
  }),
  scalarMacro("step_author(src, msg)", {
    description: "who wrote a user step: human, harness, stop_hook, task_notification or audit_prompt",
    sql: `case when src is distinct from 'user' then null ${authorCases.join(" ")}
      when regexp_matches(coalesce(msg, ''), '^\\s*$') then 'harness' else 'human' end`,
  }),
  tableMacro("cost_estimate(sid)", {
    description: "what a session's priced steps cost",
    columns: "est_cost_usd DOUBLE, priced_steps BIGINT, unpriced_steps BIGINT",
    sql: `
      select sum(estimate) as est_cost_usd, coalesce(sum(_priced), 0)::BIGINT as priced_steps,
        coalesce(sum(_unpriced), 0)::BIGINT as unpriced_steps
      from (select session_id as _id, estimate, priced_steps as _priced, unpriced_steps as _unpriced from _costs)
      where _id = sid`,
  }),
  tableMacro("tool_rank(last_n_days)", {
    description: "tools by how often they were called",
    columns: "tool_name, n BIGINT",
    sql: `select tool_name, count(*) as n from _calls where ${recent("ts", "last_n_days")}
      group by tool_name order by count(*) desc, tool_name`,
  }),
  tableMacro("skill_rank(last_n_days)", {
    description: "skills by how often they were run",
    columns: "skill_id, skill_name, plugin, is_builtin BOOLEAN, n BIGINT, sessions BIGINT",
    sql: `
      select skill_id, skill_name, plugin, is_builtin, count(*) as n, count(distinct session_id) as "sessions"
      from skill_usage where ${recent("ts", "last_n_days")} group by all order by n desc, skill_id`,
  }),
  tableMacro("skill_source_mix(last_n_days)", {
    description: "how often each plugin's skill was run by tool and by slash command",
    columns: "skill_id, skill_name, n_tool BIGINT, n_slash BIGINT, n_total BIGINT",
    sql: `
      select skill_id, skill_name, count(*) filter (source = 'tool') as n_tool,
        count(*) filter (source = 'slash_command') as n_slash, count(*) as n_total
      from skill_usage where not is_builtin and ${recent("ts", "last_n_days")}
      group by all order by n_total desc, skill_id`,
  }),
]
