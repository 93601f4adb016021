import { useState } from "preact/hooks"
import { shellQuote } from "../../contract/mod.ts"
import { stripControls } from "../../platform/mod.ts"
import { param } from "../router.ts"
import { IconButton } from "./icon.tsx"

const OF_A_PROJECT = /^orlop (task|graph|record|learn|run|engine setup)\b/

/** A command to copy. It names the project on show, since it may be pasted in any folder. */
export const Command = ({ line, project = param("project") }: { readonly line: string; readonly project?: string }) => {
  const [isCopied, setCopied] = useState(false)
  const needsProject = project !== undefined && OF_A_PROJECT.test(line) && !/ --(project|all)\b/.test(line)
  const text = stripControls(needsProject ? `${line} --project ${shellQuote(project)}` : line)
  const copy = async () => {
    await navigator.clipboard.writeText(text)
    setCopied(true)
    setTimeout(() => setCopied(false), 1500)
  }
  return (
    <div class="command">
      <code>{text.split(/( )/).map((word, at) => (word === " " ? word : <span key={at}>{word}</span>))}</code>
      {isSecureContext && (
        <IconButton
          icon={isCopied ? "check" : "copy"}
          label={isCopied ? "Copied" : `Copy ${text}`}
          title="Copy"
          onClick={copy}
        />
      )}
    </div>
  )
}
