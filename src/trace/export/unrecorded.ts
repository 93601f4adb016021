// Some billed requests have no step in the corpus. A trajectory gives each one, so that it imports with the same figures.
import { jsonText } from "../../platform/mod.ts"
import type { BilledResponse, WholeStep } from "./step.ts"

const stepFor = (response: BilledResponse, step_id: number): WholeStep => {
  const { seq, ts, model, input, output, cache_read, cache_creation } = response
  return {
    ...{ step_id, seq, ts, position: ts ?? 0, uuid: `unrecorded:${-seq}`, parent_uuid: null, source_uuids: "[]" },
    ...{ source: "agent", model_name: model, agent_id: null, llm_call_count: 1 },
    ...{ message: "", reasoning: null, images: null, calls: [], results: [], response },
    ...{ is_sidechain: false, is_compact_summary: false, is_foreign: false, is_inherited: false },
    ...{ is_copy: false, is_abandoned: false },
    ...{ prompt_tokens: input + cache_read + cache_creation, completion_tokens: output },
    ...{ cached_tokens: cache_read, cache_creation },
    detail: jsonText({ extra: { is_unrecorded: true } }),
  }
}

/** They come last, so that every other step keeps the number that it has in the corpus. */
export const unrecordedSteps = (stepless: ReadonlyArray<BilledResponse>, after: number): ReadonlyArray<WholeStep> =>
  stepless.toSorted((a, b) => b.seq - a.seq).map((response, at) => stepFor(response, after + at + 1))
