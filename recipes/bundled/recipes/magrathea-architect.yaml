description: Writes a workflow of states, branches and waits, and saves it for the channel. Does not run it.
engine: slartibartfast
category: authoring
params:
  outputSchemaType: magrathea-workflow
  planOnly: true
