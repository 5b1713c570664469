description: Writes a script for a job of loops and data, and runs it. With existingScriptRef it improves one.
engine: slartibartfast
category: authoring
params:
  outputSchemaType: script-js
