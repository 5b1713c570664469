description: Writes a Benjy recipe for a long job that small models do item by item. Does not run it.
engine: slartibartfast
category: authoring
params:
  outputSchemaType: benjy-recipe
  planOnly: true
