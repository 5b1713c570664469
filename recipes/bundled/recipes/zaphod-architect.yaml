description: Writes a council for a question, with heads chosen for it, and convenes it.
engine: slartibartfast
category: authoring
params:
  outputSchemaType: zaphod-recipe
