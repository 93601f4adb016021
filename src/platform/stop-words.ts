const setOf = (words: string): ReadonlySet<string> => new Set(words.split(/\s+/))

/** Memory's stored search index leaves these out, so a change here needs a migration that rebuilds it. */
const GRAMMAR = /* @__PURE__ */ setOf(
  `a about after all also am an and any are aren as at be been before being both but by can could couldn d did didn do
  does doesn doing don each for from had has hasn have haven having he her here his how i if in into is isn it its
  just ll m me more most my no nor not of on only or other our own re s same she should shouldn so some such t than
  that the their them then there these they this those to too us ve very was wasn we were weren what when where which
  while who whom why will with won would wouldn you your`,
)

/** Said in any conversation, yet worth finding in a fact: "use", "first", "without". */
const FILLER = /* @__PURE__ */ setOf(
  `above again against already another because below between cannot done down during either else etc even ever every
  few first further get gets go going good got great him however instead itself let lets like look looks make many may
  might much must need needs next now off ok okay once one onto out over per perfect please really see shall since
  still sure thank thanks though through two under until up upon use used uses using via want way well whether whose
  within without yes yet`,
)

export const isGrammar = (word: string): boolean => GRAMMAR.has(word)

/** A single letter is none, since it may be a name. */
export const isStopWord = (word: string): boolean => word.length > 1 && (GRAMMAR.has(word) || FILLER.has(word))
