import * as Either from "effect/Either"
import * as fc from "effect/FastCheck"
import * as Schema from "effect/Schema"
import { expect, it } from "vitest"
import { stringify } from "yaml"
import { parsePlan } from "../../src/task/plan/parse.ts"
import { namesIn, parseDeferral, tidyBody } from "../../src/task/rules/fields.ts"
import { mentionsIn } from "../../src/task/rules/notices.ts"
import { branchOf, slug } from "../../src/task/rules/task.ts"
import { bindingOf, parseBinding } from "../../src/task/sync/github.ts"
import { markerOf, tidied } from "../../src/task/sync/merge.ts"
import { readBacklog } from "../../src/task/transfer/backlog.ts"
import { readBeads } from "../../src/task/transfer/beads.ts"
import { checklistIn } from "../../src/task/transfer/checklist.ts"
import { ForeignTime } from "../../src/task/transfer/reading.ts"
import { Shipment } from "../../src/task/transfer/records.ts"
import { holds } from "../support/property.ts"

const oneOf = fc.constantFrom
const joined = (parts, separator, maxLength = 3) =>
  fc.array(oneOf(...parts), { minLength: 1, maxLength }).map((list) => list.join(separator))
const words = joined(["Cards", "return", "402", "café", "连接"], " ")
/** Text that YAML would take for something else. */
const tricky = joined(
  ["no", "1.10", "null", "~", "a: b", "#12", "! grep", "*x", "[a]", "'", '"', "@ada", "---", "<<"],
  " ",
)
const lineEnd = oneOf("\n", "\r\n", "\r")
const instant = fc.integer({ min: 0, max: 4_000_000_000 }).map((seconds) => seconds * 1000)

it("a plan reads back as written, in YAML or JSON", () => {
  const entry = fc.record(
    {
      key: tricky,
      title: tricky,
      body: fc.array(tricky, { minLength: 1, maxLength: 3 }).map((lines) => lines.join("\n")),
      priority: fc.nat(4),
      labels: fc.array(tricky, { maxLength: 2 }),
      criteria: fc.array(fc.oneof(tricky, fc.record({ text: tricky, verify: tricky })), { maxLength: 2 }),
    },
    { requiredKeys: ["key", "title"] },
  )
  const writers = [stringify, JSON.stringify, (plan) => JSON.stringify(plan, null, "\t")]
  holds(tricky, fc.array(entry, { maxLength: 2 }), oneOf(...writers), lineEnd, (plan, tasks, write, end) => {
    const read = parsePlan("plan", write({ plan, tasks }).replaceAll("\n", end))
    expect(Either.getOrThrowWith(read, (error) => error).plan).toEqual({ plan, tasks })
  })
})

it("a checklist gives each item whole, and the text around the list as remarks", () => {
  const item = fc.record({
    marker: oneOf("-", "*", "1.", "2)", "  +"),
    box: oneOf("", "[ ] ", "[x] ", "[X] #3 "),
    text: words,
    more: fc.option(fc.tuple(oneOf("\n", "\n    ", "\n\n    "), words)),
    remark: fc.option(fc.tuple(oneOf("\n\n", "\n## Later\n", "\n\n```\n- "), words)),
  })
  holds(fc.array(item, { minLength: 1, maxLength: 4 }), lineEnd, (items, end) => {
    const remarkOf = ({ remark }) => (remark ? remark.join("") + (remark[0].includes("`") ? "\n```" : "") : "")
    const text = items.map(
      (each) => `${each.marker} ${each.box}${each.text}${each.more?.join("") ?? ""}${remarkOf(each)}`,
    )
    const { criteria, remarks } = checklistIn(text.join("\n").replaceAll("\n", end))
    expect(criteria).toEqual(
      items.map(({ box, text, more }) => ({ text: more ? `${text} ${more[1]}` : text, checked: /x/i.test(box) })),
    )
    const squeezed = (prose) => prose.replace("## Acceptance criteria", "").replace(/\s/g, "")
    expect(squeezed(remarks)).toBe(squeezed(items.map(remarkOf).join("")))
  })
})

it("a Backlog.md task gives the same fields with markers or headings, its sections in any order", () => {
  const fields = fc.record({ title: tricky, body: words, criterion: words, note: words, comment: words })
  holds(
    fields,
    fc.boolean(),
    fc.shuffledSubarray([0, 1, 2, 3], { minLength: 4 }),
    lineEnd,
    (task, isMarked, order, end) => {
      const sections = [
        ["Description", "SECTION:DESCRIPTION", task.body],
        ["Acceptance Criteria (Optional)", "AC", `- [x] #1 ${task.criterion}`],
        ["Implementation Notes", "SECTION:NOTES", task.note],
        ["Comments", "COMMENTS", `author: @bo\ncreated: 2026-01-06 08:00\n---\n${task.comment}\n---`],
      ].map(([heading, marker, text]) =>
        isMarked
          ? `## ${heading}\n<!-- ${marker}:BEGIN -->\n${text}\n<!-- ${marker}:END -->`
          : `## ${heading}\n\n${text}`,
      )
      const front = stringify({ id: "task-1", title: task.title })
      const text = `---\n${front}assignee: [@ada]\n---\n${order.map((at) => sections[at]).join("\n\n")}`
      const read = readBacklog([{ name: "a.md", path: "/tasks/a.md", text: text.replaceAll("\n", end) }])
      expect(Either.getOrThrow(read).foreign).toMatchObject([
        {
          title: task.title,
          body: task.body,
          assignee: "ada",
          criteria: [{ text: task.criterion, checked: true }],
          notes: [
            { text: `Notes:\n${task.note}` },
            { text: task.comment, actor: "bo", at: "2026-01-06T08:00:00.000Z" },
          ],
        },
      ])
    },
  )
})

it("a beads record with any one field replaced is refused by that field's name, or is a valid task", () => {
  const fields = ["id", "title", "status", "priority", "labels", "created_at", "comments", "dependencies", "own"]
  holds(oneOf(...fields), fc.oneof(fc.jsonValue({ maxDepth: 2 }), words, fc.nat(6)), (field, value) => {
    const read = readBeads([{ place: "line 1", value: { id: "b-1", title: "One", [field]: value } }])
    if (Either.isLeft(read)) return read.left.message.startsWith(`line 1: ${field}`)
    expect(Schema.is(Shipment)(read.right)).toBe(true)
    expect(read.right.foreign[0].extra.own).toEqual(field === "own" ? value : undefined)
  })
})

it("another tool's time reads as its instant, in any offset and to any precision", () =>
  holds(
    instant,
    oneOf(["Z", 0], ["", 0], ["+05:30", 330], ["-0800", -480]),
    oneOf("", "999999"),
    (at, [zone, minutes], digits) => {
      const wall = new Date(at + minutes * 60_000).toISOString().slice(0, -1)
      expect(Schema.decodeSync(ForeignTime)(wall + digits + zone)).toBe(new Date(at).toISOString())
    },
  ))

it("a deferral counts forward, and reads back as itself on any later day", () =>
  holds(instant, fc.integer({ min: 1, max: 400 }), instant, (now, days, later) => {
    const until = Either.getOrThrow(parseDeferral(`${days}d`, now))
    expect(Date.parse(until) - now).toBe(days * 86_400_000)
    expect(Either.getOrThrow(parseDeferral(until, later))).toBe(until)
  }))

it("an issue is the same in each spelling, and its path cannot leave its repository", () =>
  holds(
    joined(["acme", "-", "7"], ""),
    joined(["shop", ".", "_"], ""),
    fc.integer({ min: 1 }),
    (owner, name, number) => {
      const repo = `${owner}/${name}`
      for (const text of [
        bindingOf({ repo, number }),
        ` ${repo}#${number}`,
        `https://github.com/${repo}/issues/${number}/`,
      ])
        expect(parseBinding(text)).toEqual([".", ".."].includes(name) ? undefined : { repo, number })
    },
  ))

it("a body is the same after a trip through an editor or an issue", () =>
  holds(joined(["One", "", "  two", "- three"], "\n", 5), lineEnd, (middle, end) => {
    const body = `  Start\n${middle}\nEnd`
    expect(tidyBody(` \n\n${body} \n`.replaceAll("\n", end))).toBe(body)
    const sent = `${body}\n\n${markerOf("p", { id: "t-1", created_at: "2026-01-01" })}`
    expect(tidied({ title: "", body: sent.replaceAll("\n", "\r\n") }).body).toBe(body)
  }))

it("names are the same list in one argument or several", () =>
  holds(fc.uniqueArray(words), oneOf(",", " , ", ",,"), (names, comma) => {
    expect(namesIn([names.join(comma)])).toEqual(names)
    expect(namesIn([...names, ...names])).toEqual(names)
  }))

it("a mention is found in any punctuation, and never in an address or a path", () => {
  const name = oneOf("ada", "claude-1a2b", "j.doe", "zoë")
  const around = oneOf("@N", "(@N)", "@N,", "@N.", "**@N**", "@N's", "@N:", "x@N.org", "node_modules/@N/x", "N")
  holds(fc.array(fc.tuple(name, around)), (parts) => {
    const meant = parts.filter(([, form]) => !/^\w/.test(form)).map(([each]) => each)
    expect(mentionsIn(parts.map(([each, form]) => form.replace("N", each)).join(" "))).toEqual([...new Set(meant)])
  })
})

it("a branch name keeps git's rules for a ref, whatever the id and title", () =>
  holds(joined(["a", "é", ".", "-", "_", "lock"], "", 5), fc.string({ unit: "binary" }), (rest, title) => {
    expect(slug(title, 24)).toMatch(/^([a-z0-9]+(-[a-z0-9]+)*)?$/)
    for (const id of [`b${rest}`, `é${rest}`]) {
      const branch = branchOf({ id, title, branch: null })
      expect(branch).toMatch(/^\w[\w.-]*$/)
      expect(branch).not.toMatch(/\.\.|\.$|\.lock$/)
    }
  }))
