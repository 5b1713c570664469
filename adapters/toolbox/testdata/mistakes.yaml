tools:
  undeclared: { command: [echo, "${args.shaa}", "${arg.sha}", "${call.user}"], args: { sha: string } }
  doc_write: { command: [echo] }
  files__read: { command: [echo] }
  neither: { description: Does nothing. }
  program: { command: ["${args.what}"], args: { what: string } }
  unsplit: { command: git status }
  script: { command: [sudo, /bin/bash, -ec, "echo ${args.text}"], args: { text: string } }
  unasked: { command: [echo], readOnly: true, approvers: [sre] }
  bounds:
    command: [echo]
    args:
      env: { enums: [prod] }
      sha: { pattern: "(" }
      count: { type: integer, default: many }
  host: { http: { url: "https://${args.team}.example.com/" }, args: { team: string } }
  suffix: { http: { url: "${env.BASE}${args.path}" }, args: { path: string } }
  bare: { http: { url: example.com, headers: { Authorization: "Bearer ${TOKEN}" } } }
  nowhere: { http: { method: POST }, dir: /srv }
  late: { command: [sh, -c, --, "${args.text}"], args: { text: string } }
mcp:
  both: { command: [server], url: "https://example.com" }
  arguments: { command: [server, "${args.x}"], headers: { A: b } }
  listed: { command: [server], tools: [read] }
  unclosed: { command: [server], only: ["read_[a"] }
shell: true
webFetch: { allow: ["a*.example.com"], privateAddresses: [intranet] }
