description: Writes a recipe that another draft needs.
engine: slartibartfast
internal: true
params:
  outputSchemaType: auto
  mode: CREATE
  planOnly: true
  maxNewRecipes: 0
  inheritContext: none
