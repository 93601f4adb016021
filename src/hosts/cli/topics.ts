/** The first words of commands. The root help explains the first group, in the order of a newcomer's needs. */
export const topics = {
  first: {
    digest: "show what your agents did, cost and got wrong",
    setup: "connect your coding agents, once in each repository",
    doctor: "check that it all works",
    trace: "see where the money went, and search or read past sessions",
    why: "find the session that wrote a line, and what it was asked",
    task: "plan, claim, finish and land work",
    run: "have agents work through your tasks, within a cap, and verify them",
    ps: "list live sessions, and who waits for you",
    learn: "turn past failures into lessons for the next agent",
    record: "remember a fix, decision, rule or note",
    sync: "share tasks and memory with your team, through git",
    ui: "explore it all in your browser",
  },
  more: {
    search: "look something up in memory",
    prime: "brief an agent on its work",
    resolve: "gather what memory holds for a task",
    graph: "read, change and check project memory",
    timeline: "list what changed lately",
    hook: "answer an agent harness's hook event",
    mcp: "offer Orlop to an agent as MCP tools",
    status: "say whether memory and agents are ready",
    skills: "install and update agents' skills",
    project: "create, list and bind projects",
    source: "register a project's repositories",
    use: "choose the active project",
    context: "show the project, actor and store in use",
    config: "read and change settings",
    backend: "choose and check the store",
    serve: "serve the store to a team",
    daemon: "serve and watch transcripts in the background",
    key: "create and revoke a server's API keys",
    login: "use a server's tasks and memory",
    logout: "go back to this machine's store",
    whoami: "show who you act as",
    backup: "write everything to one file",
    restore: "load a backup",
    cloud: "merge memory and skills with a server's",
    ledger: "bring commits and GitHub's events to the inbox",
    auth: "check and forget your provider accounts",
    github: "log in to GitHub",
    linear: "log in to Linear and read its issues",
    jira: "log in to Jira and read its issues",
    confluence: "log in to Confluence and list its pages",
    migrate: "upgrade the database",
    commands: "list every command",
    completions: "print shell completions",
    engine: "observe, grant and audit what runs unattended",
  },
}

/** Of a group that is too large to read through, the commands that its help explains. It only names the others. */
export const everyday: Readonly<Record<string, ReadonlyArray<string>>> = {
  task: ["add", "apply", "board", "show", "claim", "note", "check", "done", "diff", "land"],
  trace: ["usage", "profile", "list", "show", "search", "failures", "query"],
}

const summaries: Readonly<Record<string, string>> = Object.assign({}, ...Object.values(topics))

export const summaryOfTopic = (word: string): string | undefined => summaries[word]

/** The first words of some paths, in the order of the root help. */
export const firstWordsOf = (paths: ReadonlyArray<string>): ReadonlyArray<string> => [
  ...new Set([...Object.keys(summaries), ...paths.flatMap((path) => path.split(" ", 1))]),
]
