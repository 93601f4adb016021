import { render } from "preact"
import { App } from "./app.tsx"
import { signInFromLink } from "./client.ts"
import { listenForKeys } from "./keyboard.ts"
import { applyTheme } from "./theme.ts"

applyTheme()
listenForKeys()
await signInFromLink()
// A new link, pasted into a tab that is already here, changes only the fragment.
addEventListener("hashchange", () => location.hash.startsWith("#ticket=") && location.reload())
render(<App />, document.body)
