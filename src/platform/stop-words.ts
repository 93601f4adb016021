const STOP_WORDS: ReadonlySet<string> = new Set(
  `about above after again against all already also am an and another any are aren as at be because been before being
  below between both but by can cannot could couldn did didn do does doesn doing don done down during each either else
  etc even ever every few first for from further get gets go going good got great had has hasn have haven having he her
  here him his how however if in instead into is isn it its itself just let lets like ll look looks make many may me
  might more most much must my need needs next no nor not now of off ok okay on once one only onto or other our out over
  own per perfect please re really same see shall she should since so some still such sure than thank thanks that the
  their them then there these they this those though through to too two under until up upon us use used uses using ve
  very via want was wasn way we well were what when where whether which while who whom whose why will with within
  without won would yes yet you your`.split(/\s+/),
)

export const isStopWord = (word: string): boolean => STOP_WORDS.has(word)
