import { readdirSync, readFileSync } from "node:fs"
import * as fc from "effect/FastCheck"
import { describe, expect, it } from "vitest"
import { MAX_NESTING, validateTrajectory, validateTrajectoryText } from "../../../src/trace/atif/validate.ts"
import { hasPublicData, publicData } from "../../support/data.ts"

const agent = { name: "demo", version: "1" }
const withSteps = (...steps) => ({
  agent,
  steps: steps.map((step, index) => ({ step_id: index + 1, source: "agent", message: "", ...step })),
})
const said = (json) => validateTrajectory(json).issues.map(({ path, message }) => `${path} ${message}`)
const image = (path) => ({ type: "image", source: { media_type: "image/png", path } })

describe("validateTrajectory", () => {
  it("drops null fields, keeps nulls in free-form ones, and defaults the version", () => {
    const { trajectory } = validateTrajectory({ ...withSteps({ metrics: null }), notes: null, extra: { a: null } })
    expect(trajectory).toStrictEqual({ ...withSteps({}), schema_version: "ATIF-v1.8", extra: { a: null } })
  })

  it("reports wrong shapes and broken rules together, once each", () => {
    expect(
      said({
        ...withSteps(
          { source: "robot", message: 7, timestamp: "2026-02-30T00:00:00Z", colour: "red" },
          { step_id: 5, source: "user", model_name: "m", metrics: { prompt_tokens: 1.5 } },
          { llm_call_count: 0, reasoning_content: "x", observation: { results: [{ source_call_id: "c" }] } },
          { llm_call_count: -1, tool_calls: "none" },
        ),
        agent: { name: "demo" },
      }).sort(),
    ).toEqual([
      "agent.version is required",
      "steps[0].colour is not a known field",
      "steps[0].message must be a string or a list, not 7",
      'steps[0].source must be "system" or "user" or "agent", not "robot"',
      'steps[0].timestamp must be an ISO 8601 time such as 2026-01-31T09:30:00Z, not "2026-02-30T00:00:00Z"',
      "steps[1].metrics is for agent steps, not user steps",
      "steps[1].metrics.prompt_tokens must be a whole number, not 1.5",
      "steps[1].model_name is for agent steps, not user steps",
      "steps[1].step_id must be 2, not 5: steps count up from 1",
      "steps[2].observation.results[0].source_call_id names no tool call of this step",
      "steps[2].reasoning_content is not allowed when llm_call_count is 0",
      "steps[3].llm_call_count must be 0 or more, not -1",
      'steps[3].tool_calls must be a list, not "none"',
    ])
    expect(said(withSteps())).toEqual(["steps must be a list of at least one step, not an empty list"])
    expect(said([])).toEqual(["$ must be an object, not an empty list"])
  })

  it("holds each content part to its kind", () => {
    const audio = { media_type: "audio/wav", path: "a" }
    const message = [{ type: "text" }, { ...image("a"), text: "x" }, { type: "image", source: audio }, { type: "film" }]
    expect(validateTrajectory(withSteps({ message })).issues.map(({ path }) => path)).toEqual([
      "steps[0].message[0].text",
      "steps[0].message[1].text",
      "steps[0].message[2].source.media_type",
      "steps[0].message[3].type",
    ])
  })

  it("reads audio types by their aliases", () => {
    const message = [{ type: "audio", text: null, source: { media_type: " Audio/MP3 ", path: "a" } }]
    expect(validateTrajectory(withSteps({ message })).trajectory.steps[0].message[0].source.media_type).toBe(
      "audio/mpeg",
    )
  })

  it("checks embedded trajectories and the references to them", () => {
    const refs = [{ trajectory_id: "a" }, { trajectory_path: "b.json" }, { trajectory_id: "b" }, { session_id: "a" }]
    const child = { ...withSteps({}), trajectory_id: "a" }
    const { issues } = validateTrajectory({
      ...withSteps({ observation: { results: [{ subagent_trajectory_ref: refs }] } }),
      subagent_trajectories: [child, child, withSteps({ step_id: 2 })],
    })
    expect(issues.map(({ path }) => path)).toEqual([
      "subagent_trajectories[1].trajectory_id",
      "subagent_trajectories[2].trajectory_id",
      "subagent_trajectories[2].steps[0].step_id",
      "steps[0].observation.results[0].subagent_trajectory_ref[2].trajectory_id",
      "steps[0].observation.results[0].subagent_trajectory_ref[3]",
    ])
  })

  it("lists local media, but not URLs", () => {
    const child = withSteps({ observation: { results: [{ content: [image("b.png")] }] } })
    const root = withSteps({ message: [image("https://example.com/x.png"), image("a.png")] })
    expect(validateTrajectory({ ...root, subagent_trajectories: [{ ...child, trajectory_id: "c" }] }).media).toEqual([
      { path: "steps[0].message[1].source.path", file: "a.png" },
      { path: "subagent_trajectories[0].steps[0].observation.results[0].content[0].source.path", file: "b.png" },
    ])
  })

  it("accepts nesting up to the limit and refuses more", () => {
    const nested = (levels) => JSON.parse(`${'{"a":'.repeat(levels)}1${"}".repeat(levels)}`)
    expect(said({ ...withSteps({}), extra: nested(MAX_NESTING - 1) })).toEqual([])
    expect(said({ ...withSteps({}), extra: nested(50_000) })).toEqual(["$ nests more than 128 levels deep"])
  })

  it("gives a trajectory or issues for any JSON in any field", () => {
    const field = fc.constantFrom("step_id", "message", "tool_calls", "observation", "metrics", "timestamp", "extra")
    fc.assert(
      fc.property(field, fc.jsonValue(), (key, value) => {
        const { trajectory, issues } = validateTrajectory(withSteps({ [key]: value }))
        expect(trajectory === undefined).toBe(issues.length > 0)
      }),
      { seed: 1, numRuns: 300 },
    )
  })
})

describe("validateTrajectoryText", () => {
  it("reads a file with a byte-order mark and CRLF", () => {
    const text = `\uFEFF${JSON.stringify(withSteps({}), null, 2).replaceAll("\n", "\r\n")}`
    expect(validateTrajectoryText(text).issues).toEqual([])
  })

  it.each(['{"schema_version":"ATIF-v2.0"}\n{"step_id":1}\n', '{"schema_version":"ATIF-v2.0"}'])(
    "names v2.0",
    (text) => {
      expect(validateTrajectoryText(text).issues).toMatchObject([{ message: expect.stringContaining("v2.0 (NDJSON)") }])
    },
  )

  it("says when a file is not JSON", () => {
    expect(validateTrajectoryText('{"agent":').issues[0].message).toContain("is not JSON")
  })
})

describe.skipIf(!hasPublicData)("the published ATIF files", () => {
  const pathsAtFault = (folder) =>
    readdirSync(publicData("atif", folder)).map((name) =>
      validateTrajectoryText(readFileSync(publicData("atif", folder, name), "utf8")).issues.map(({ path }) => path),
    )

  it("accepts the valid and golden ones", () => {
    expect([...pathsAtFault("conformance/valid"), ...pathsAtFault("golden")]).toEqual(Array(13).fill([]))
  })

  it("rejects each invalid one for its own fault", () => {
    expect(pathsAtFault("conformance/invalid")).toEqual([
      ["steps[0].observation.results[0].subagent_trajectory_ref[0].trajectory_id"],
      ["agent"],
      ["steps[1].step_id"],
    ])
  })
})
