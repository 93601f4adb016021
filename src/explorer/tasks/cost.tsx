import { costInWords } from "../../model/mod.ts"
import { inAndOutText } from "../format.ts"
import { Card, Facts } from "../parts/layout.tsx"
import { Sources } from "../parts/source.tsx"
import { Loaded } from "../parts/states.tsx"
import { useRead } from "../use-read.ts"

export const Cost = ({ id }: { readonly id: string }) => (
  <Card title="Cost">
    <Loaded from={useRead("task cost", { id })}>
      {({ cost }) =>
        cost === null ? (
          <p class="quiet small">No transcript shows an agent at work while it held this task.</p>
        ) : (
          <Facts
            of={[
              ["At API prices", <strong key="cost">{costInWords(cost)}</strong>],
              ["Tokens", inAndOutText(cost)],
              [
                "Spent in",
                <Sources key="sessions" references={cost.sessions.map((session) => `session:${session}`)} />,
              ],
            ]}
          />
        )
      }
    </Loaded>
  </Card>
)
