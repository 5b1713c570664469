# A plan is a fixed sequence of phases; see docs/plans.md. No model can pass
# its checkpoint: only a person's answer does.
#
#   towel run announce "The VPN moves on Monday"
description: Drafts an announcement, and files it once a person approves.
phases:
  - name: draft
    worker: ford # any recipe, council or plan
    workerInput: "Write an announcement of three sentences: ${params.goal}"
    checkpoint: # follows the worker, and shows its reply
      type: approval
      message: Announce this?
      timeoutSeconds: 86400
      onTimeout: abort

  - name: file
    tool: doc_write # or one of your own, from towel.yaml
    args:
      path: announcements/latest.md
      text: ${phases.draft.result}

result:
  text: ${phases.draft.result}
