description: Writes a task tree for a goal whose steps will show as it goes, and runs it.
engine: slartibartfast
category: authoring
params:
  outputSchemaType: marvin-recipe
