// An agent's Markdown. `marked` only parses it: each token becomes an element here, so no string is ever read as HTML.
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked"
import type { ComponentChildren } from "preact"
import { useEffect, useMemo, useState } from "preact/hooks"
import type * as Highlighting from "./highlighting.ts"
import { Marked } from "./marking.tsx"

/** Parsing or highlighting more would hold the page up. */
const MOST_CHARACTERS = 40_000

let highlighting: typeof Highlighting | "missing" | undefined

const highlightedNodes = (nodes: Highlighting.Highlighted): ComponentChildren =>
  nodes.map((node, at) =>
    node.type === "element" ? (
      <span key={at} class={[node.properties.className].flat().join(" ")}>
        {highlightedNodes(node.children)}
      </span>
    ) : (
      node.type === "text" && <Marked key={at} text={node.value} />
    ),
  )

const Code = ({ text, language }: { readonly text: string; readonly language: string }) => {
  const [library, setLibrary] = useState(highlighting)
  useEffect(() => {
    if (library || !language) return
    void import("./highlighting.ts")
      .catch(() => "missing" as const)
      .then((loaded) => {
        highlighting = loaded
        setLibrary(loaded)
      })
  }, [language])
  const nodes = useMemo(
    () => (typeof library === "object" ? library.highlight(language, text) : undefined),
    [library, language, text],
  )
  return (
    <pre aria-busy={language !== "" && !library}>
      <code>{nodes ? highlightedNodes(nodes) : <Marked text={text} />}</code>
    </pre>
  )
}

const ENTITIES: Readonly<Record<string, string>> = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'", nbsp: "\u00a0" }

const decoded = (text: string): string =>
  text.replace(/&(amp|lt|gt|quot|#39|nbsp);/g, (whole, name: string) => ENTITIES[name] ?? whole)

/** Nothing that an agent wrote can be followed or fetched, so an address is shown as text. */
const Address = ({ href, children }: { readonly href: string; readonly children: ComponentChildren }) => (
  <>
    {children}{" "}
    <span class="address">
      (<Marked text={href} />)
    </span>
  </>
)

const cellsOf = (cells: ReadonlyArray<Tokens.TableCell>, Cell: "th" | "td") => (
  <tr>
    {cells.map(({ tokens, align }, at) => (
      <Cell key={at} style={{ textAlign: align ?? undefined }}>
        {nodesOf(tokens)}
      </Cell>
    ))}
  </tr>
)

const WRAPPERS = {
  paragraph: "p",
  blockquote: "blockquote",
  strong: "strong",
  em: "em",
  del: "del",
  list_item: "li",
} as const

const nodeOf = (token: MarkedToken): ComponentChildren => {
  switch (token.type) {
    case "paragraph":
    case "blockquote":
    case "strong":
    case "em":
    case "del":
    case "list_item": {
      const Wrapper = WRAPPERS[token.type]
      return <Wrapper>{nodesOf(token.tokens)}</Wrapper>
    }
    // The page's own headings go down to the third level.
    case "heading":
      return token.depth <= 2 ? <h4>{nodesOf(token.tokens)}</h4> : <h5>{nodesOf(token.tokens)}</h5>
    case "list":
      return token.ordered ? <ol start={token.start || 1}>{nodesOf(token.items)}</ol> : <ul>{nodesOf(token.items)}</ul>
    case "checkbox":
      return token.checked ? "☑ " : "☐ "
    case "table":
      return (
        <div class="scrolls">
          <table>
            <thead>{cellsOf(token.header, "th")}</thead>
            <tbody>{token.rows.map((row) => cellsOf(row, "td"))}</tbody>
          </table>
        </div>
      )
    case "code":
      return <Code text={token.text} language={/^[\w+#-]*/.exec(token.lang ?? "")?.[0].toLowerCase() ?? ""} />
    case "codespan":
      return (
        <code>
          <Marked text={token.text} />
        </code>
      )
    case "link":
      return token.raw.startsWith("[") ? (
        <Address href={token.href}>{nodesOf(token.tokens)}</Address>
      ) : (
        <Marked text={token.text} />
      )
    case "image":
      return <Address href={token.href}>Picture{token.text && `: ${token.text}`}</Address>
    case "text":
      return token.tokens ? nodesOf(token.tokens) : <Marked text={decoded(token.text)} />
    case "escape":
      return token.text
    case "br":
      return <br />
    case "hr":
      return <hr />
    case "space":
      return null
    default:
      return (
        <span class="prose">
          <Marked text={token.raw} />
        </span>
      )
  }
}

// `Token` also allows for those of extensions, of which there are none.
const nodesOf = (tokens: ReadonlyArray<Token>): ComponentChildren => tokens.map((token) => nodeOf(token as MarkedToken))

const parsed = (text: string): ComponentChildren => {
  try {
    return text.length > MOST_CHARACTERS ? undefined : nodesOf(Lexer.lex(text, { gfm: true, breaks: true }))
  } catch {
    // It nests deeper than the stack allows.
    return undefined
  }
}

export const Markdown = ({ text }: { readonly text: string }) => {
  const nodes = useMemo(() => parsed(text), [text])
  return <div class={nodes ? "markdown" : "prose"}>{nodes ?? <Marked text={text} />}</div>
}
