# Claude Code's built-in tools, which the hook also gives for those of other coding agents.
# Schemas are open, because new versions add fields.

facts:
  type: object
  properties:
    project: {type: string, description: The project's folder. Without it no write is allowed.}
    cwd: {type: string, description: The folder that the shell is in.}
    protected:
      type: array
      items: {type: string}
      description: More files and folders that the agent may not write, such as this ruleset's.
    directories:
      type: array
      items: {type: string}
      description: More folders that the agent works in, such as the host's additional directories.
    temporary:
      type: array
      items: {type: string}
      description: The system's temporary folders.
    observes: {type: boolean, description: "The host only records findings, so nobody is asked."}
    approves: {type: boolean, description: "The host skips its own prompt for a call that has no finding."}

data:
  # Sites whose logs no stranger can read, so that a request to them sends nothing out.
  documentation: [docs.python.org, developer.mozilla.org, docs.github.com, doc.rust-lang.org, docs.rs,
                  nodejs.org, react.dev, typescriptlang.org, learn.microsoft.com, docs.anthropic.com, code.claude.com,
                  stackoverflow.com]

tools:
  Read:
    effect: read
    permissions: [files.read]
    arguments: &file
      type: object
      properties: {file_path: {type: string}}
      required: [file_path]
      additionalProperties: true
  Grep:
    effect: read
    permissions: [files.read]
    arguments:
      type: object
      properties: {path: {type: string}, glob: {type: string}}
      additionalProperties: true
  Glob: &listing
    effect: read
    permissions: [files.read]
    arguments: {type: object}
  LS: *listing
  LSP: *listing

  Write:
    effect: write
    permissions: [files.write]
    arguments:
      type: object
      properties: {file_path: {type: string}, content: {type: string}}
      required: [file_path]
      additionalProperties: true
  Edit:
    effect: write
    permissions: [files.write]
    arguments:
      type: object
      properties: {file_path: {type: string}, new_string: {type: string}}
      required: [file_path]
      additionalProperties: true
  MultiEdit:
    effect: write
    permissions: [files.write]
    arguments: *file
  NotebookEdit:
    effect: write
    permissions: [files.write]
    arguments:
      type: object
      properties: {notebook_path: {type: string}}
      not: {required: [file_path]}  # The rules would judge that path instead.
      required: [notebook_path]
      additionalProperties: true

  Bash: &shell
    effect: [write, send, destructive]
    permissions: [shell]
    arguments:
      type: object
      properties: {command: {type: string}, dangerouslyDisableSandbox: {type: boolean}, allowed_domains: {type: array}}
      required: [command]
      additionalProperties: true
  PowerShell: *shell
  Monitor:
    effect: [write, send, destructive]
    permissions: [shell]
    arguments:
      type: object
      properties: {command: {type: string, default: ""}, ws: {}, allowed_domains: {type: array}}
      additionalProperties: true

  WebFetch:
    effect: [read, send]
    permissions: [web]
    arguments:
      type: object
      properties: {url: {type: string}}
      required: [url]
      additionalProperties: true
  WebSearch:
    effect: [read, send]
    permissions: [web]
    arguments: {type: object}

  # The calls of a subagent are decided one by one, unless it runs in the cloud.
  Agent: &subagent
    effect: read
    permissions: [bookkeeping]
    arguments: {type: object, properties: {isolation: {type: string}}, additionalProperties: true}
  Task: *subagent
  ExitWorktree:
    effect: destructive
    permissions: [bookkeeping]
    arguments: {type: object, properties: {discard_changes: {type: boolean}}, additionalProperties: true}
  CronCreate:
    effect: write
    permissions: [bookkeeping]
    arguments: {type: object, properties: {durable: {type: boolean}}, additionalProperties: true}

  # These publish, upload or start something on the provider's servers.
  Artifact: &hosted
    effect: send
    permissions: [web]
    arguments: {type: object}
  Projects: *hosted
  RemoteTrigger: *hosted

  # These touch only the conversation.
  Skill: &bookkeeping
    effect: read
    permissions: [bookkeeping]
    arguments: {type: object}
  ToolSearch: *bookkeeping
  AskUserQuestion: *bookkeeping
  EnterPlanMode: *bookkeeping
  ExitPlanMode: *bookkeeping
  exit_plan_mode: *bookkeeping
  TodoRead: *bookkeeping
  TodoWrite: *bookkeeping
  TaskCreate: *bookkeeping
  TaskGet: *bookkeeping
  TaskList: *bookkeeping
  TaskUpdate: *bookkeeping
  TaskOutput: *bookkeeping
  TaskStop: *bookkeeping
  BashOutput: *bookkeeping
  KillShell: *bookkeeping
  KillBash: *bookkeeping
  SlashCommand: *bookkeeping
  Workflow: *bookkeeping
  EnterWorktree: *bookkeeping
  SendMessage: *bookkeeping
  ListAgents: *bookkeeping
  TeamCreate: *bookkeeping
  TeamDelete: *bookkeeping
  StructuredOutput: *bookkeeping
  ReportFindings: *bookkeeping
  CronList: *bookkeeping
  CronDelete: *bookkeeping
  ScheduleWakeup: *bookkeeping
  ReadNotifications: *bookkeeping
  PushNotification: *bookkeeping
  ProposeSkills: *bookkeeping
  ProposeGoal: *bookkeeping
  ShowOnboardingRolePicker: *bookkeeping
  ListMcpResourcesTool: *bookkeeping
  ReadMcpResourceTool: *bookkeeping
  ReadMcpResourceDirTool: *bookkeeping
  RefreshMcpTools: *bookkeeping
