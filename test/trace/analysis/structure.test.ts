import * as FastCheck from "effect/FastCheck"
import { describe, expect, it } from "vitest"
import { lexicalEmbedder } from "../../../src/model/lexical.ts"
import { cosineWith, dot, packVector, rowOf, stackVectors, unitVector } from "../../../src/model/mod.ts"
import { clusterRows, NOISE } from "../../../src/trace/analysis/structure/clusters.ts"
import { findCommunities } from "../../../src/trace/analysis/structure/communities.ts"
import { graphOf, leiden, membersOf } from "../../../src/trace/analysis/structure/leiden.ts"
import { nearestNeighbours } from "../../../src/trace/analysis/structure/neighbours.ts"
import { seededDraws } from "../../../src/trace/analysis/structure/random.ts"
import { topTerms } from "../../../src/trace/analysis/structure/terms.ts"
import { messageWriter, TOPICS } from "./planted.ts"

const matrixOf = (vectors) => stackVectors(vectors.map(packVector), vectors[0].length)
const embedded = (texts) => matrixOf(texts.map(lexicalEmbedder()))
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at))

/** The share of each planted group that is in its commonest cluster, and that cluster. */
const recovered = (planted, found) =>
  membersOf(planted).map((rows) => {
    const [best] = membersOf(rows.map((row) => found[row])).toSorted((a, b) => b.length - a.length)
    return { cluster: found[rows[best[0]]], share: best.length / rows.length }
  })

describe("clusters", () => {
  it.each([240, 2400])("recover planted topics among %i messages, leave strays out, and never vary", (count) => {
    const write = messageWriter()
    const planted = times(count, (at) => at % (TOPICS.length + 1))
    const matrix = embedded(planted.map((topic) => write(TOPICS[topic])))
    const found = clusterRows(matrix)
    const groups = recovered(planted, found)
    const strays = groups.pop()
    expect(groups.map(({ cluster }) => cluster).sort()).toEqual(TOPICS.map((_, at) => at))
    expect(Math.min(...groups.map(({ share }) => share))).toBeGreaterThan(0.95)
    expect(strays.cluster).toBe(NOISE)
    expect(strays.share).toBeGreaterThan(0.9)
    expect(clusterRows(matrix)).toEqual(found)
  })

  it("recover topics of very different sizes in dense vectors that all lean one way", () => {
    const draw = seededDraws()
    const noise = (size) => times(64, () => (draw(2001) / 1000 - 1) * size)
    const centres = times(4, () => noise(1))
    const planted = [900, 300, 60, 25].flatMap((size, topic) => times(size, () => topic))
    const vectors = planted.map((topic) => unitVector(noise(0.8).map((value, at) => 1 + value + centres[topic][at])))
    const groups = membersOf(clusterRows(matrixOf(vectors)))
    for (const rows of groups) expect(new Set(rows.map((row) => planted[row])).size).toBe(1)
    expect(groups).toHaveLength(4)
  })

  it("count a repeated message as often as it is said, and an empty one as noise", () => {
    const found = clusterRows(embedded([...times(30, () => "linting passed"), ...times(30, () => "..."), "other"]))
    expect([...found]).toEqual([...times(30, () => 0), ...times(31, () => NOISE)])
  })
})

it("the neighbour forest finds most of what comparing every pair would", () => {
  const write = messageWriter()
  const matrix = embedded(times(3000, (at) => write(TOPICS[at % TOPICS.length])))
  const nearest = nearestNeighbours(matrix, 15, seededDraws())
  const hits = times(100, (row) => {
    const cosineTo = cosineWith(rowOf(matrix, row))
    const fifth = times(matrix.rows, (other) => cosineTo(matrix, other)).sort((a, b) => b - a)[5]
    return nearest[row].slice(0, 5).filter(({ cosine }) => cosine >= fifth - 1e-6).length
  })
  expect(hits.reduce((sum, count) => sum + count) / 500).toBeGreaterThan(0.75)
})

it("packing moves a cosine by less than 0.01", () => {
  const vector = FastCheck.array(FastCheck.integer({ min: -1e6, max: 1e6 }), { minLength: 64, maxLength: 64 })
  const isClose = (...pair) => {
    const [a, b] = pair.map(unitVector)
    return Math.abs(cosineWith(a)(matrixOf([b]), 0) - dot(a, b)) < 0.01
  }
  FastCheck.assert(FastCheck.property(vector, vector, isClose), { seed: 1 })
})

it("every Leiden community is connected, and is worth more than its members apart", () => {
  const node = FastCheck.nat(39)
  const edge = FastCheck.record({ from: node, to: node, weight: FastCheck.constantFrom(0.25, 0.5, 1) })
  const holds = (given, gamma) => {
    const edges = given.filter(({ from, to }) => from !== to)
    const groups = leiden(graphOf(new Float64Array(40).fill(1), edges), gamma, seededDraws())
    for (const members of membersOf(groups)) {
      const inside = edges.filter(({ from, to }) => members.includes(from) && members.includes(to))
      const reached = new Set([members[0]])
      for (const at of reached)
        for (const { from, to } of inside) if (at === from || at === to) reached.add(from).add(to)
      expect(reached.size).toBe(members.length)
      const weight = inside.reduce((sum, each) => sum + each.weight, 0)
      expect(weight).toBeGreaterThanOrEqual((gamma * members.length * (members.length - 1)) / 2)
    }
  }
  const edges = FastCheck.array(edge, { maxLength: 120, size: "max" })
  FastCheck.assert(FastCheck.property(edges, FastCheck.constantFrom(0.05, 0.2, 0.6), holds), { seed: 1 })
})

it("Leiden takes a node out of a community that costs it more than it gains", () => {
  const clique = [0, 1, 2, 3].flatMap((from) => times(from, (to) => ({ from, to, weight: 1 })))
  const graph = graphOf(new Float64Array(5).fill(1), [...clique, { from: 4, to: 0, weight: 1 }])
  expect(membersOf(leiden(graph, 0.5, seededDraws(), new Int32Array(5)))).toEqual([[0, 1, 2, 3], [4]])
})

describe("communities", () => {
  const write = messageWriter()
  const session = (topic) => times(8, () => write(topic)).join(" ")

  it("group sessions by topic, largest first, with one medoid each, and leave loners out", () => {
    const planted = [9, 14, 5, 2].flatMap((size, topic) => times(size, () => topic))
    const { memberships, profile } = findCommunities(embedded(planted.map((topic) => session(TOPICS[topic]))))
    expect(memberships.map(({ community_id }) => community_id)).toEqual(planted.map((topic) => [1, 0, 2, -1][topic]))
    expect(memberships.map(({ size }) => size)).toEqual(planted.map((topic) => [9, 14, 5, 0][topic]))
    expect(memberships.filter(({ is_medoid }) => is_medoid).map(({ size }) => size)).toEqual([9, 14, 5])
    expect(memberships[0].coherence).toBeGreaterThan(0.5)
    const [widest] = profile.toSorted((a, b) => b.plateau_length - a.plateau_length)
    expect(widest).toMatchObject({ n_communities: 3, gamma: memberships[0].gamma_used })
  })

  it("hold every one of many sessions that say the same", () => {
    const [job, other] = [session(TOPICS[0]), () => session(TOPICS[1])]
    const { memberships } = findCommunities(embedded([...times(40, () => job), ...times(5, other), "..", "..", ".."]))
    expect(memberships.map(({ size }) => size)).toEqual([...times(40, () => 40), ...times(5, () => 5), 0, 0, 0])
  })

  it("are not reduced to a few near copies, which hold together at any resolution", () => {
    const [sizes, axis] = [[12, 12, 3, 3], (at, length) => times(40, (each) => (each === at ? length : 0))]
    const planted = sizes.flatMap((size, topic) => times(size, () => topic))
    const vectors = planted.map((topic, row) =>
      axis(topic, 1).map((value, at) => value + axis(4 + row, topic < 2 ? 1.3 : 0.1)[at]),
    )
    const { memberships } = findCommunities(matrixOf(vectors.map(unitVector)))
    expect(memberships.map(({ size }) => size)).toEqual(planted.map((topic) => sizes[topic]))
  })

  it("are empty for a single session", () => {
    expect(findCommunities(embedded(["one"])).memberships).toMatchObject([{ community_id: -1, size: 0 }])
  })
})

it("top terms name what sets a cluster apart: phrases whole, without accents or what all clusters say", () => {
  const terms = topTerms([
    ["Please check the Café menu, project", "café menu: prices for the project", "the cafe menu is stale (project)"],
    ["rotate 2026 certificates, project", "project: a certificate expired", "certificates again? project"],
  ])
  expect(terms.map((each) => each.map(({ rank, term }) => `${rank} ${term}`))).toEqual([
    ["1 cafe menu"],
    ["1 certificates"],
  ])
})
