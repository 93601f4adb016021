import { render } from "preact"
import { App } from "./app.tsx"
import { goToWanted } from "./arrival.tsx"
import { signInFromLink } from "./client.ts"
import { listenForKeys } from "./keyboard.ts"
import { followChanges } from "./live.ts"
import { keepPlace } from "./place.ts"
import { currentView, startRouting } from "./router.ts"
import { applyTheme } from "./theme.ts"

applyTheme()
listenForKeys()
const isArriving = (await signInFromLink()) && !goToWanted() && currentView() === ""
// A new link, pasted into a tab that is already here, changes only the fragment.
addEventListener("hashchange", () => location.hash.startsWith("#ticket=") && location.reload())
keepPlace()
startRouting()
void followChanges()
render(<App isArriving={isArriving} />, document.body)
