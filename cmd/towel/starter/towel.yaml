# Towel runs without any of this. To use a setting, take the # off its lines,
# run `towel check`, and restart. docs/configuration.md lists every key.
#
# Tokens and keys go in the environment, not here. People, roles and channels
# are given by their ids in Slack or Discord.

# Who may do everything. Without it, the platform's own admins.
#admins: [U012ADMIN]

# Names for lists of people and roles, for approvers and grants.
#groups:
#  sre: [U034ONCALL, U056LEAD]

# Once a grant is written, everyone else may only talk and convene councils.
# On Discord that holds from the start.
#access:
#  grants:
#    - who: [sre]
#      recipes: [announce, release-notes]
#      tools: [disk_usage]
#      verbs: [schedule]
#      writeDocuments: true

# For people whose platform does not tell their time zone. The default is UTC.
#timeZone: Europe/Berlin

# GEMINI_API_KEY, ANTHROPIC_API_KEY or OPENAI_API_KEY is enough to choose the
# models. This uses a server of your own instead.
#models:
#  default: local:qwen3:8b
#  endpoints:
#    local: { kind: openai, baseUrl: "http://localhost:11434/v1" }

# What models may cost: one run, and a day for a person, a channel and all.
# These are the defaults.
#budget:
#  run: { usd: 5 }
#  user: { usd: 20 }
#  channel: { usd: 50 }
#  total: { usd: 100 }

# Commands that models and plans can call. A model's call waits for a person's
# approval, unless the tool is readOnly or preApproved.
#tools:
#  disk_usage:
#    description: Shows how full the disks are.
#    command: [df, -h]
#    readOnly: true
#  deploy:
#    description: Rolls a commit out.
#    command: [./deploy.sh, "${args.sha}"]
#    args:
#      sha: { type: string, pattern: "^[0-9a-f]{7,40}$" }
#    approvers: [sre]

# Deletes runs and conversations so long after they end. Without it, all is kept.
#retention:
#  days: 90
