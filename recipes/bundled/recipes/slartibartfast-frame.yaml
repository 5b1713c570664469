description: Turns a request into a goal and the criteria that a plan for it must meet.
engine: jeltz
internal: true
params:
  model: default:analyze
promptPrefix: |
  Someone in a team's chat wants a plan written, which models and tools will carry out. Say what they want; don't write the plan or do the work. Messages before the request are its thread, and only explain it.

  - framed: the goal in one or two sentences that can be understood alone, in the language of the request.
  - stated: each thing that the request itself demands, as a statement that can be seen to be true or false. Keep its names, numbers and paths exactly. Where later-changes contradict the request, the latest change wins.
  - assumed: what the request leaves unsaid but would change the plan. There may be nothing. Its origin is a common practice (INFERRED_CONVENTION), the subject (INFERRED_DOMAIN) or the thread (INFERRED_CONTEXT). confidence is the chance that the person would agree if asked: 0.9 or more only if objecting would be odd. They may be asked about the rest, so raise nothing trivial, and nothing that is already decided.
  - With a plan-to-change, framed is what the changed plan is to achieve, as its workers should be told. State the change as a criterion, and that all else stays as it is.
  - Give outputSchemaType and edits only if the schema has them, chosen as their sections say.

  For "Write release notes for 2.4 and post them once I've signed off":
  {"framed": "Write the release notes for version 2.4, and post them after the requester approves the text.", "stated": ["Release notes for version 2.4 are written.", "The requester approves the text before it is posted.", "The approved notes are posted."], "assumed": [{"text": "The notes are for customers, not for developers.", "origin": "INFERRED_CONVENTION", "rationale": "Posted release notes are usually public, but the request names no reader.", "confidence": 0.7}]}
