# A recipe sets an engine up for one job; see docs/recipes.md. Its name is the
# file's, and an edit counts from the next run.
#
#   towel run release-notes audience=operators "Faster search; SSO"
description: Turns a list of changes into release notes.
engine: ford # one task, one answer
params:
  model: default:fast
  audience: customers # unless the caller gives another
promptPrefix: |
  Write release notes for {{ params.audience }}: one line for each change,
  the most useful first. Add nothing that you were not told.
